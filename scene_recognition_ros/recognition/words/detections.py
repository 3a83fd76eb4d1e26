"""Word sources that count objects: their observation is each class's best score, and then its count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scene_recognition_ros.arrays import Array
from scene_recognition_ros.recognition.words.source import Detector, Words


def observation(found: Iterable[tuple[int, float]], *, classes: int, threshold: float) -> Array:
    """Summarise detections, each a class number and a score. Those below the threshold are dropped."""
    summary = np.zeros((2, classes), np.float32)
    for number, score in found:
        if score >= threshold:
            summary[0, number] = max(float(summary[0, number]), min(score, 1.0))
            summary[1, number] += 1
    return summary.ravel()


@dataclass
class CountingSource:
    """The words of a detector, a segmenter or a classifier."""

    vocabulary: Sequence[str]
    observer: Detector | None

    def words(self, observation: Array) -> Words:
        return Words(self.vocabulary, *np.split(observation, 2, axis=-1))
