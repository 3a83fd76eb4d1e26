import math
import signal
import sys
import time
from importlib.util import find_spec

import pytest
from floor import TOUR, drive, flat, room_of
from geometry_msgs.msg import Point, PointStamped, PoseStamped, PoseWithCovarianceStamped, TransformStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from samples import LABELS, ROOT, pan
from scene_recognition_ros.msg import SceneLabel, SceneScore
from scene_recognition_ros.srv import CorrectRoom, FindRoom, RoomAt
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from scene_recognition_ros.ros import map_messages, messages
from scene_recognition_ros.sources.frame import SECOND
from scene_recognition_ros.sources.occupancy import Occupancy


def start(robot, **parameters):
    robot.publisher("map", OccupancyGrid, messages.LATCHED).publish(
        map_messages.occupancy_grid(flat(), messages.header(0, "map"))
    )
    return robot.start("room_map_node", map_file=str(robot.folder / "rooms.map"), **parameters)


def pose_message(kind, stamp, pose, frame="map"):
    message = kind(header=messages.header(stamp, frame))
    holder = message if kind is PoseStamped else message.pose
    holder.pose = map_messages._pose(*pose)
    return message


def scores(stamp, label):
    return SceneLabel(
        header=messages.header(stamp, "camera"), label=label, candidates=[SceneScore(label=label, score=0.9)]
    )


def at(x, y):
    return PointStamped(point=Point(x=float(x), y=float(y)))


def room_at(robot, x, y):
    return robot.call(RoomAt, "room_map_node/room_at", point=at(x, y)).label


def test_a_tour_gives_rooms_masks_goals_and_a_file(robot):
    grids = {
        name: robot.listen(name, OccupancyGrid, messages.LATCHED)
        for name in ("room_map", "speed_filter_mask", "keepout_filter_mask")
    }
    markers = robot.listen("room_markers", MarkerArray, messages.LATCHED)
    poses, frames = robot.publisher("pose", PoseStamped, 100), robot.publisher("scene_scores", SceneLabel, 100)
    node = start(robot, pose_topic="pose", rules=str(ROOT / "config" / "rules.yaml"))
    robot.until(lambda: poses.get_subscription_count() and frames.get_subscription_count())
    robot.until(lambda: grids["room_map"] and grids["room_map"][-1].info.width > 50)
    for number, pose in enumerate(drive(TOUR, rate=3), 1):
        frames.publish(
            scores(number * SECOND // 3, room_of(pose.x, pose.y))
        )  # before its pose, as with a slow localiser
        poses.publish(pose_message(PoseStamped, number * SECOND // 3, pose))
        time.sleep(0.004)

    def values(name):
        return set(Occupancy.from_message(grids[name][-1]).cells.ravel())

    robot.until(lambda: values("keepout_filter_mask") == {-1, 100} and values("speed_filter_mask") == {0, 50})
    assert values("room_map") == {-1, 1, 2, 3}
    robot.until(lambda: {marker.text for marker in markers[-1].markers} == {"", "corridor", "kitchen", "bathroom"})
    assert "It has: bathroom, corridor, kitchen" in robot.call(FindRoom, "room_map_node/find_room", label="gym").message

    goals, here = robot.listen("goal_pose", PoseStamped), robot.publisher("scene_label", SceneLabel, messages.LATCHED)
    planner = robot.start("planner", command=[sys.executable, ROOT / "examples" / "go_to_room.py", "kitchen"])
    robot.until(lambda: goals)
    assert (goals[0].header.frame_id, room_of(goals[0].pose.position.x, goals[0].pose.position.y)) == ("map", "kitchen")
    robot.until(lambda: here.publish(SceneLabel(label="kitchen")) or planner.poll() is not None)
    assert planner.returncode == 0

    assert robot.stop(node, signal.SIGTERM) == 0
    node = start(robot, pose_topic="pose", rules=str(ROOT / "config" / "rules.yaml"))
    assert room_at(robot, 6, 4) == "bathroom"
    assert robot.call(CorrectRoom, "room_map_node/correct_room", point=at(6, 4), label="office").success
    assert robot.call(Trigger, "room_map_node/save").message == str(robot.folder / "rooms.map")
    robot.until(lambda: values("keepout_filter_mask") == {-1} and 4 in values("room_map"))


@pytest.mark.parametrize("kind", [Odometry, PoseWithCovarianceStamped])
def test_both_nodes_together_and_a_pose_in_the_wrong_frame(robot, garage, kind):
    poses, frame = robot.publisher("pose", kind), ["odom"]
    start(robot, pose_topic="pose", camera_yaw=90, rules=str(ROOT / "config" / "rules.yaml"))
    robot.start(labels=LABELS)
    with robot.camera(
        pan(garage, 20), on_frame=lambda _: poses.publish(pose_message(kind, time.time_ns(), (2.0, 3.0, 0.0), frame[0]))
    ):
        robot.until_diagnosis("in the frame 'odom'")
        assert room_at(robot, 2, 4) == "unknown"
        frame[0] = "map"
        robot.until(lambda: room_at(robot, 2, 4) == "garage")
        robot.until_diagnosis("bathroom, corridor match no room")
    assert room_at(robot, 3, 3) == "unknown"


def test_frames_with_no_stamps_are_named_as_the_cause(robot):
    frames = robot.publisher("scene_scores", SceneLabel)
    start(robot, pose_topic="pose")
    robot.until(lambda: frames.publish(scores(0, "kitchen")) or "stamps are zero" in robot.log)
    assert room_at(robot, 2, 4) == "unknown"


def test_a_damaged_map_file_is_not_overwritten(robot):
    (robot.folder / "rooms.map").write_text("precious")
    assert start(robot, pose_topic="pose").wait(60) == 1
    assert ((robot.folder / "rooms.map").read_text(), "move it away" in robot.log) == ("precious", True)


@pytest.mark.skipif(find_spec("tf2_ros") is None, reason="tf2_ros is not installed.")
def test_poses_from_tf(robot):
    from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster

    mount = TransformStamped(header=messages.header(0, "base"), child_frame_id="camera")
    rotation = mount.transform.rotation
    rotation.x, rotation.y, rotation.z, rotation.w = -0.5, 0.5, -0.5, 0.5
    StaticTransformBroadcaster(robot.node).sendTransform(mount)
    base, broadcaster = TransformStamped(child_frame_id="base"), TransformBroadcaster(robot.node)
    base.transform.translation.x, base.transform.translation.y = 2.0, 3.0
    base.transform.rotation.z = base.transform.rotation.w = math.sqrt(0.5)
    frames = robot.publisher("scene_scores", SceneLabel)
    start(robot)

    def mapped():
        base.header = messages.header(now := time.time_ns(), "map")
        frames.publish(scores(now, "kitchen"))
        broadcaster.sendTransform(base)
        return room_at(robot, 2, 4) == "kitchen"

    robot.until(mapped)
    assert room_at(robot, 3, 3) == "unknown"
