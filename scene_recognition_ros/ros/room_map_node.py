"""``room_map_node``: scores and poses in, rooms and Nav2 masks out."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger

from scene_recognition_ros.errors import SceneError, describe
from scene_recognition_ros.msg import SceneLabel
from scene_recognition_ros.problems import Problems
from scene_recognition_ros.recognition.labels import UNKNOWN
from scene_recognition_ros.ros import diagnostics, map_messages, messages
from scene_recognition_ros.ros.locator import Locator, TfLocator, TopicLocator
from scene_recognition_ros.ros.map_publisher import MapPublisher
from scene_recognition_ros.ros.matched_subscription import MatchedSubscription
from scene_recognition_ros.ros.parameters import Parameters
from scene_recognition_ros.ros.process import state_path
from scene_recognition_ros.ros.services import serve
from scene_recognition_ros.settings import MAP_DEFAULTS, MapSettings
from scene_recognition_ros.sources.occupancy import Occupancy
from scene_recognition_ros.sources.poses import check_frame, field_of_view
from scene_recognition_ros.srv import CorrectRoom, FindRoom, RoomAt
from scene_recognition_ros.tracking.rooms.floor_plan import FloorPlan
from scene_recognition_ros.tracking.rooms.map_file import load_map, save_map
from scene_recognition_ros.tracking.rooms.room_map import RoomMap, Sighting
from scene_recognition_ros.tracking.rooms.rules import read_rules, unmatched

_POSE_WAIT_SECONDS = 1.5


class RoomMapNode(Node):
    """Frames are placed on the executor's thread. All that reads the whole map runs on one other thread."""

    def __init__(self, **options: Any) -> None:
        super().__init__("room_map_node", **options)
        settings = Parameters(self, MAP_DEFAULTS, configured=lambda: True, on_change=self._read_rules).values
        self._settings, self._frame = settings, settings.map_frame
        self._read_rules(settings, {"rules"})
        self._path = state_path(self, settings.map_file, "rooms.map")
        self._map = RoomMap(settings, load_map(self._path, frame=self._frame) if self._path.exists() else None)
        self._locator: Locator = (TopicLocator if settings.pose_topic else TfLocator)(self, settings)
        self._waiting: deque[tuple[float, Sighting]] = deque(maxlen=500)
        self._camera_frame, self._saved = "", self._map.evidence.version
        self._labels: list[str] = []
        self._new_walls: deque[Any] = deque(maxlen=1)
        self._problems, self._faults = Problems(self.get_logger().error), dict[str, str]()
        self._output, self._diagnostics = MapPublisher(self, settings.robot_radius), diagnostics.Diagnostics(self)
        self._jobs = ThreadPoolExecutor(1, "room_map")
        self._running: dict[str, Future[None]] = {}

        self.create_subscription(SceneLabel, "scene_scores", self._on_scores, 30)
        self.create_subscription(OccupancyGrid, settings.map_topic, self._on_map, messages.LATCHED)
        self._camera_info = settings.camera_info_topic and MatchedSubscription(
            self, settings.camera_info_topic, [CameraInfo], self._on_camera_info
        )
        serve(self, FindRoom, "~/find_room", self._find_room, self._jobs)
        serve(self, RoomAt, "~/room_at", self._room_at, self._jobs)
        serve(self, CorrectRoom, "~/correct_room", self._correct_room, self._jobs)
        serve(self, Trigger, "~/save", self._save_now, self._jobs)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.2, self._poll, clock=steady)
        self.create_timer(1.0, self._report, clock=steady)
        self.create_timer(settings.save_period, lambda: self._in_background("saving", self._save), clock=steady)

    def start(self) -> bool:
        """Publish what was saved."""
        self._report()
        return True

    def stop(self) -> None:
        """Save."""
        self._jobs.submit(self._guarded, "saving", self._save).result()

    def _read_rules(self, settings: MapSettings, changed: set[str]) -> None:
        if "rules" in changed:
            self._rules = read_rules(Path(settings.rules).expanduser()) if settings.rules else {}

    def _on_scores(self, message: Any) -> None:
        self._waiting.append((time.monotonic(), Sighting.from_message(message)))
        self._camera_frame, self._labels = message.header.frame_id, [c.label for c in message.candidates]
        self._place_waiting()

    def _on_map(self, message: Any) -> None:
        self._new_walls.append(message)

    def _on_camera_info(self, message: Any) -> None:
        self._map.field_of_view = field_of_view(message) or self._settings.field_of_view

    def _poll(self) -> None:
        self._locator.refresh()
        if self._camera_info:
            self._camera_info.refresh()
        self._place_waiting()
        if self._new_walls:
            self._in_background("walls", self._take_walls)

    def _place_waiting(self) -> None:
        """A frame's pose may come after its scores, so they wait a little."""
        while self._waiting:
            arrival, sighting = self._waiting[0]
            last_chance = time.monotonic() - arrival > _POSE_WAIT_SECONDS
            try:
                if not sighting.stamp:
                    raise SceneError("The frames' stamps are zero, so they have no pose. Check the camera driver.")
                pose = self._locator.at(sighting.frame_id, sighting.stamp, last_chance=last_chance)
                if self._map.plan is None and self.count_publishers(self._settings.map_topic):
                    raise SceneError(f"No usable map has come on {self._settings.map_topic}. It must be latched.")
                self._map.observe(sighting, pose)
                self._faults.pop("placing", None)
            except SceneError as error:
                if not last_chance:
                    return
                self._fault("placing", error)
            self._waiting.popleft()

    def _take_walls(self) -> None:
        message = self._new_walls.pop()
        check_frame("The map", message.header.frame_id, self._frame)
        self._map.plan = FloorPlan.of(Occupancy.from_message(message))

    def _report(self) -> None:
        self._in_background("publishing", self._publish)
        fault = next(iter(self._faults.copy().values()), "")
        values = {"labels": ", ".join(self._map.evidence.labels), "walls": bool(self._map.plan), "file": self._path}
        if doubt := self._labels and unmatched(self._rules, [*self._labels, *self._map.evidence.labels]):
            self._problems.say(doubt)
        level = diagnostics.ERROR if fault else diagnostics.WARN if doubt else diagnostics.OK
        self._diagnostics.publish([self._diagnostics.status("room map", level, fault or doubt or "Running", values)])

    def _publish(self) -> None:
        layout, robot = self._map.layout(), None
        with suppress(SceneError):
            robot = self._locator.latest(self._camera_frame)
        self._output.publish(layout, self._rules, robot, self._header())

    def _save(self) -> None:
        if (version := self._map.evidence.version) != self._saved or (version and not self._path.exists()):
            save_map(self._map.evidence, self._path, frame=self._frame)
            self._saved = version

    def _save_now(self, _: Any, response: Any) -> None:
        self._saved = -1
        self._save()
        response.message = str(self._path)

    def _find_room(self, request: Any, response: Any) -> None:
        layout = self._map.layout()
        if not (rooms := layout.find(request.label, robot_radius=self._settings.robot_radius)):
            known = sorted({room.label for room in layout.find("", robot_radius=self._settings.robot_radius)})
            raise SceneError(f"The map has no {request.label or 'room'} yet. It has: {', '.join(known) or 'nothing'}.")
        response.rooms = [map_messages.room(room, self._header()) for room in rooms]

    def _room_at(self, request: Any, response: Any) -> None:
        response.label = UNKNOWN
        response.label, response.confidence = self._map.layout().room_at(*self._point(request))

    def _correct_room(self, request: Any, response: Any) -> None:
        label = request.label.strip()
        before = self._map.correct(*self._point(request), label)
        self._publish()
        self._save()
        response.message = f"The {before} is now {label or 'cleared'}."

    def _point(self, request: Any) -> tuple[float, float]:
        check_frame("The point", request.point.header.frame_id or self._frame, self._frame)
        return request.point.point.x, request.point.point.y

    def _header(self) -> Any:
        return messages.header(self.get_clock().now().nanoseconds, self._frame)

    def _in_background(self, name: str, job: Callable[[], None]) -> None:
        if name not in self._running or self._running[name].done():
            self._running[name] = self._jobs.submit(self._guarded, name, job)

    def _guarded(self, name: str, job: Callable[[], None]) -> None:
        try:
            job()
            self._faults.pop(name, None)
        except Exception as error:  # noqa: BLE001 - a future would swallow it
            self._fault(name, error)

    def _fault(self, name: str, error: Exception) -> None:
        self._faults[name] = describe(error)
        self._problems.say(describe(error))
