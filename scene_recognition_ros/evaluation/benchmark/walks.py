"""Walks, and what the filter over time makes of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from pathlib import Path
from statistics import fmean, median

from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.evaluation.benchmark.measurement import Measurement
from scene_recognition_ros.recognition.recognizer import Recognizer
from scene_recognition_ros.settings import DEFAULTS, Settings
from scene_recognition_ros.sources.frame import SECOND, Frame
from scene_recognition_ros.sources.inputs import photo_frames
from scene_recognition_ros.sources.photos import list_photos
from scene_recognition_ros.tracking.replay import replay

_SETTLE_SECONDS = 2.0
_BEFORE, _AFTER, _STARTS = 4, 5, 3
"""A splice shows so many seconds of one walk and of the next, from so many places in each."""


@dataclass(frozen=True)
class Walk:
    """Frames of one camera, and the room that they all show, if there is one."""

    folder: Path
    fps: float
    label: str | None

    @classmethod
    def parse(cls, folder: str, fps: str, label: str) -> "Walk":
        """Read the command line's three words."""
        if not (Path(folder).is_dir() and list_photos(Path(folder)) and re.fullmatch(r"[1-9]\d*(\.\d+)?", fps)):
            raise SceneError(f"--walk {folder} {fps} {label}: give a folder of frames, and a rate of 1 or more.")
        return cls(Path(folder), float(fps), None if label == "-" else label)

    def __str__(self) -> str:
        return f"{self.folder.name} at {self.fps:g} Hz"

    def frames(self, share: float = 0.0) -> list[Frame]:
        """Return the frames after a share of the walk, with times from 0."""
        photos = list_photos(self.folder)
        return list(photo_frames(photos[int(share * len(photos)) :], self.fps))


def over_time(name: str, recognizer: Recognizer, walks: Sequence[Walk]) -> Iterator[Measurement]:
    """Yield how steady and how right the filtered label is, and how soon it follows a cut to another walk."""
    recognizer = recognizer.with_labels(list(dict.fromkeys([*recognizer.labels, *(w.label for w in walks if w.label)])))
    for walk in walks:
        times, filtered, own = zip(*_labels(recognizer, walk.frames(), replace(DEFAULTS, max_rate=0.0)), strict=True)
        for kind, labels in (("filtered", filtered), ("unfiltered", own)):
            yield Measurement(f"{walk}, {kind}", name, "label changes", sum(a != b for a, b in pairwise(labels)))
        if walk.label and times[-1] >= _SETTLE_SECONDS:
            right = fmean(said == walk.label for t, said in zip(times, filtered, strict=True) if t >= _SETTLE_SECONDS)
            yield Measurement(f"{walk}, filtered", name, "top-1", right)
    delays: dict[str, list[float]] = {}
    for left, entered in permutations(walks, 2):
        if entered.label and entered.label != left.label:
            found = [_switch_delay(recognizer, left, entered, start / _STARTS) for start in range(_STARTS)]
            delays.setdefault(entered.label, []).extend(found)
    for room, seconds in delays.items():
        yield Measurement(f"{len(seconds)} splices into {room}", name, "s, median", median(seconds))


def _labels(recognizer: Recognizer, frames: Sequence[Frame], settings: Settings) -> Iterator[tuple[float, str, str]]:
    for frame, update in replay(recognizer, frames, settings):
        if isinstance(update, SceneError):
            raise update
        yield frame.time, update.scene.label, update.recognition.label


def _switch_delay(recognizer: Recognizer, left: Walk, entered: Walk, share: float) -> float:
    """A room that never becomes the label counts with its whole time."""
    first = [frame for frame in left.frames(share) if frame.time < _BEFORE]
    cut = len(first) / left.fps
    second = [
        replace(frame, time=cut + frame.time, stamp=round(cut * SECOND) + frame.stamp)
        for frame in entered.frames(share)
        if frame.time < _AFTER
    ]
    labels = _labels(recognizer, first + second, DEFAULTS)
    return next((t - cut for t, said, _ in labels if t >= cut and said == entered.label), len(second) / entered.fps)
