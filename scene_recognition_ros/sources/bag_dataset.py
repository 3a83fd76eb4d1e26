"""A bag and its truth as training photos."""

import io
from collections import defaultdict
from collections.abc import Sequence

from PIL import Image

from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.problems import Problems
from scene_recognition_ros.recognition.labels import UNKNOWN, plain
from scene_recognition_ros.sources.bag import Bag, storage_files
from scene_recognition_ros.sources.bag_frames import record_frame
from scene_recognition_ros.sources.datasets import Dataset, Sample
from scene_recognition_ros.sources.truth import Truth
from scene_recognition_ros.storage import cache_folder, fingerprint, write_atomically

_SECONDS_APART = 0.25
_GUARD_SECONDS = 1.0
_MIN_SIDE = 320


def bag_dataset(bag: Bag, cameras: Sequence[str], truth: Truth, held_out: float) -> Dataset:
    """Put a few frames a second into the cache, and hold out the end of each room's time.

    Neighbouring frames are nearly the same picture, so a random split would test on the training set.
    """
    truth.check_overlap(bag.duration, bag.path)
    files = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in storage_files(bag.path)]
    folder = cache_folder() / "frames" / fingerprint(*files)
    rooms: dict[str, list[tuple[float, Sample]]] = defaultdict(list)
    last: dict[str, float] = {}
    problems = Problems()
    for record in bag.records(cameras):
        room = truth.at(record.time)
        if room is None or plain(room) == UNKNOWN or record.time - last.get(record.topic, -1) < _SECONDS_APART:
            continue
        path = folder / f"{fingerprint(record.topic, record.log_time)}.jpg"
        if not path.exists():
            frame, content = record_frame(bag, record), io.BytesIO()
            try:
                Image.fromarray(frame.decode(min_side=_MIN_SIDE)).save(content, "JPEG", quality=95)
            except SceneError as error:
                problems.say(f"Skipped {frame.source}: {error}")
                continue
            write_atomically(path, content.getvalue())
        last[record.topic] = record.time
        rooms[room].append((record.time, Sample(path, room)))
    train, validation = [], []
    for room, frames in rooms.items():
        cut, _ = frames[min(len(frames) - 1, round(len(frames) * (1 - held_out)))]
        if not (early := [sample for time, sample in frames if time <= cut - _GUARD_SECONDS]):
            raise SceneError(
                f"The bag has too little of {room} to train on. Record at least a few seconds of each room."
            )
        train += early
        validation += [sample for time, sample in frames if time >= cut]
    return Dataset(train=train, validation=validation)
