"""One camera topic: its frames, and its health."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import CompressedImage, Image

from scene_recognition_ros.errors import FrozenCameraError, describe
from scene_recognition_ros.ros.matched_subscription import LARGE_MESSAGES, MatchedSubscription
from scene_recognition_ros.tracking.camera_clock import RateLimit

_RATE_SECONDS, _RATE_EVENTS = 3.0, 256


class Rate:
    """Events a second, lately."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=_RATE_EVENTS)

    def tick(self, events: int = 1) -> None:
        """Count events."""
        self._times.extend([time.monotonic()] * min(events, _RATE_EVENTS))

    def recent(self) -> list[float]:
        """Return the times of the last few seconds' events."""
        now = time.monotonic()
        return [moment for moment in self._times.copy() if now - moment < _RATE_SECONDS]

    @property
    def hertz(self) -> float:
        """Return 0 when nothing has happened lately."""
        recent = self.recent()
        return (len(recent) - 1) / (time.monotonic() - recent[0]) if len(recent) > 1 else 0.0


class Camera:
    """Times are those of the steady clock, which goes on when a simulation or a bag pauses."""

    def __init__(self, node: Any, topic: str, on_image: Callable[["Camera", Any], None]) -> None:
        self.started = time.monotonic()
        self.arrived = self.processed = -float("inf")
        self.arrivals, self.labels, self._losses = Rate(), Rate(), Rate()
        self.lost = self.skipped = self.dropped = self.bad = 0
        """Frames that never arrived; left out for max_rate; overtaken by a newer one; and unusable."""
        self.delay = 0.0
        """Seconds from the last frame's stamp to its label."""
        self.error, self.frozen = "", False
        self.limit = RateLimit()
        self._on_image = on_image
        self.subscription = MatchedSubscription(
            node, topic, (Image, CompressedImage), self._receive, on_loss=self._lose
        )
        self.topic = self.subscription.topic

    def succeed(self, arrival: float) -> None:
        """Note that the frame which arrived then has been recognised."""
        self.processed, self.error, self.frozen = arrival, "", False

    def fail(self, error: Exception) -> None:
        """Note that a frame was of no use."""
        self.error, self.frozen = describe(error), isinstance(error, FrozenCameraError)
        self.bad += 1

    def delivers(self, timeout: float) -> bool:
        """Tell whether new frames have been arriving, usable or not."""
        return time.monotonic() - self.arrived <= timeout and not self.frozen

    def problem(self, timeout: float) -> str:
        """Say what is wrong, or return nothing."""
        if time.monotonic() - self.arrived > timeout:
            return self.loss() or self.subscription.why_silent()
        return f"{self.topic}: {self.error}" if self.error else ""

    def loss(self) -> str:
        """Say so if most of the frames that are sent don't arrive."""
        if len(self._losses.recent()) <= len(self.arrivals.recent()):
            return ""
        return f"Most frames of {self.topic} are lost on the way. Try its compressed topic. {LARGE_MESSAGES}"

    def _lose(self, report: Any) -> None:
        self.lost += report.total_count_change
        self._losses.tick(report.total_count_change)

    def _receive(self, message: Any) -> None:
        self.arrived = time.monotonic()
        self.arrivals.tick()
        self._on_image(self, message)
