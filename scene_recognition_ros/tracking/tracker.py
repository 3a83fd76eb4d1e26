"""Frames of one or more cameras in, a steady room out. The node and bag replay both run this."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from scene_recognition_ros.arrays import Array, Rgb
from scene_recognition_ros.errors import FrozenCameraError
from scene_recognition_ros.recognition.channels import Reading
from scene_recognition_ros.recognition.recognizer import Recognizer
from scene_recognition_ros.recognition.scene import Recognition, Scene
from scene_recognition_ros.recognition.view import View
from scene_recognition_ros.settings import DEFAULTS, Settings
from scene_recognition_ros.sources.frame import Frame
from scene_recognition_ros.tracking.camera_clock import CameraClock
from scene_recognition_ros.tracking.scene_filter import SceneFilter
from scene_recognition_ros.tracking.word_schedule import WordSchedule

_SURE = 0.7


@dataclass(frozen=True)
class Update:
    """What one frame showed, and what is believed after it."""

    picture: Rgb
    recognition: Recognition
    scene: Scene


@dataclass
class _Camera:
    schedule: WordSchedule
    clock: CameraClock = field(default_factory=CameraClock)
    arrival: float = -float("inf")
    unsure: bool = True


class SceneTracker:
    """Keeps one belief. Call it from one thread."""

    def __init__(self, recognizer: Recognizer, settings: Settings = DEFAULTS, *, live: bool = False) -> None:
        self.recognizer, self.settings, self._live = recognizer, settings, live
        self._background = ThreadPoolExecutor(1, "words")
        self._cameras: dict[str, _Camera] = {}
        self._filter = self._new_filter()

    def update(self, frame: Frame) -> Update:
        """Take a frame into the belief. A bad frame raises SceneError and leaves the belief as it was."""
        recognizer, timeout = self.recognizer, self.settings.camera_timeout
        picture = frame.decode(min_side=recognizer.channels.min_side)
        camera = self._cameras.get(frame.camera) or self._cameras.setdefault(frame.camera, _Camera(self._schedule()))
        others = sum(other is not camera and frame.time - other.arrival <= timeout for other in self._cameras.values())
        step = camera.clock.advance(frame, max_gap=timeout)
        frozen = camera.clock.frozen_for(zlib.crc32(np.ascontiguousarray(picture[::4]).data))
        if frozen > timeout and self.settings.detect_freeze:
            raise FrozenCameraError(
                "The camera keeps sending the same frame. Restart its driver, or turn detect_freeze off."
            )
        if step is None or frame.time - camera.arrival > timeout:
            step = None
            camera.schedule = self._schedule()
            if not others:
                self._filter = self._new_filter()
        camera.arrival = frame.time
        recognition = recognizer(picture, partial(self._words, camera, frame))
        camera.unsure = recognition.confidence < _SURE
        scene = self._filter.update(recognition, step, cameras=1 + others, min_confidence=self.settings.min_confidence)
        return Update(picture, recognition, scene)

    def _new_filter(self) -> SceneFilter:
        return SceneFilter(self.recognizer.labels, expects_words=bool(self.recognizer.channels.sources))

    def _schedule(self) -> WordSchedule:
        return WordSchedule(self._background, live=self._live)

    def _words(self, camera: _Camera, frame: Frame, rgb: Rgb, view: View, features: Array) -> Reading | None:
        channels = self.recognizer.channels
        picture = rgb.copy()  # the caller may reuse its buffer

        def read() -> Reading | None:
            return channels.read(channels.observe(picture), features, frame.detections)

        if not channels.words_cost_extra:
            return read()
        return camera.schedule.words(camera.clock.time, view, read, unsure=camera.unsure)
