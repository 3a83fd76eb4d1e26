"""A model's networks, loaded on a runtime."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scene_recognition_ros.arrays import Array, Rgb, digest
from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.recognition.encoder import TextEncoder, image_tower
from scene_recognition_ros.recognition.image_channel import backbone_network
from scene_recognition_ros.recognition.model_folder import Model
from scene_recognition_ros.recognition.scene import Embeddings
from scene_recognition_ros.recognition.words.registry import word_sources
from scene_recognition_ros.recognition.words.source import Detections, Detector, Words
from scene_recognition_ros.recognition.words.text import text_vector
from scene_recognition_ros.recognition.words.topic import TopicSource
from scene_recognition_ros.runtime.network import Network, Runtime
from scene_recognition_ros.storage import file_sha256, fingerprint
from scene_recognition_ros.vector_cache import VectorCache

if TYPE_CHECKING:
    from torch import nn

Pending = Callable[[], Array]
"""Waits for a network that has been started, and returns its vector."""


@dataclass(frozen=True)
class Reading:
    """A picture's words, and the vector that they make."""

    words: Sequence[Words]
    vector: Array


def image_network(model: Model) -> Network:
    """Return the network that gives the image channel its features."""
    return backbone_network(model) if model.spec.backbone else image_tower(model.spec.encoder, int8=model.spec.int8)


def head_network(model: Model) -> Network:
    """Return the network from the image features and the text vector to i, t, h and g."""
    spec, tensors = model.spec, model.part("head")

    def build() -> "nn.Module":
        from scene_recognition_ros.recognition.head import Head, load_tensors

        head = Head(spec)
        if spec.trained_labels:
            load_tensors(head, tensors)
        return head

    widths = (spec.image_width, spec.text_width)
    design = spec.fusion, spec.open_set, spec.dense_words, spec.backbone is None
    code = file_sha256(Path(__file__).with_name("head.py"))  # so that no release runs an earlier one's export
    identity = fingerprint(widths, design, code, digest(tensors))
    return Network(name="head", fingerprint=identity, build=build, widths=widths)


class Channels:
    """The image channel, the text channel and their fusion."""

    def __init__(self, model: Model, runtime: Runtime, text_encoder: TextEncoder, device: str) -> None:
        spec = self._spec = model.spec
        self.sources = word_sources(model, text_encoder)
        self._text_vector = text_vector(spec, self.sources, text_encoder)
        image = image_network(model) if "image" in spec.channels else None
        observers = [source.observer for source in self.sources]
        shared = [bool(image and observer and observer.fingerprint == image.fingerprint) for observer in observers]
        self._image = _load(image, runtime, device) if image else None
        self._observers = [
            _load(observer, runtime, device) if observer and not same else None
            for observer, same in zip(observers, shared, strict=True)
        ]
        self._head = runtime.load(head_network(model))
        self.min_side = max(network.side for network in (image, *observers, spec.backbone or spec.encoder) if network)
        """The shortest side of a picture that the model can make full use of."""
        self.words_cost_extra = image is not None and not all(shared)
        """Whether the image channel can go on alone, and faster, while words are being found."""

    def remember(self) -> None:
        """From now on, keep what the word sources make of each picture in the cache, for pictures that come again."""
        observers = [source.observer for source in self.sources]
        self._observers = [
            _remembering(observe, observer.fingerprint) if observe and observer else None
            for observe, observer in zip(self._observers, observers, strict=True)
        ]

    def image_features(self, rgb: Rgb) -> Pending:
        """Start the image channel's backbone."""
        return self._image(rgb) if self._image else lambda: np.zeros(self._spec.image_width, np.float32)

    def observe(self, rgb: Rgb) -> list[Pending | None]:
        """Start each word source that has a network of its own."""
        return [observe(rgb) if observe else None for observe in self._observers]

    def read(
        self, observations: Sequence[Pending | None], features: Array, detections: Detections | None = None
    ) -> Reading | None:
        """Return the sources' words. None means that they have nothing to say, and leaves the image channel alone."""
        words = []
        for source, observation in zip(self.sources, observations, strict=True):
            if isinstance(source, TopicSource):
                words.append(source.words(source.observe(detections)))
            else:
                words.append(source.words(observation() if observation else features))
        if not words:
            return None
        vector = self._text_vector(words)
        return Reading(words, vector) if vector.any() or not self._image else None

    def fuse(self, features: Array, reading: Reading | None) -> tuple[Embeddings, float]:
        """Return i, t and h, and the gate's mean."""
        vector = reading.vector if reading else np.zeros(self._spec.text_width, np.float32)
        i, t, h, g = self._head(features, vector)()
        if not np.isfinite(h).all():
            raise SceneError("The model gave values that are not numbers. Try the runtime auto, or train it again.")
        if reading is None:
            return Embeddings(i, None, i), 1.0
        return Embeddings(i if self._image else None, t, h), float(g.mean())


def _load(observer: Network | Detector, runtime: Runtime, device: str) -> Callable[[Rgb], Pending]:
    if isinstance(observer, Detector):
        observe, lock = observer.load(device), threading.Lock()  # other libraries' predictors keep state

        def one_at_a_time(rgb: Rgb) -> Pending:
            with lock:
                observation = observe(rgb)
            return lambda: observation

        return one_at_a_time
    run = runtime.load(observer)

    def start(rgb: Rgb) -> Pending:
        outputs = run(rgb)
        return lambda: outputs()[0]

    return start


def _remembering(observe: Callable[[Rgb], Pending], name: str) -> Callable[[Rgb], Pending]:
    cache = VectorCache(f"pictures-{name}")

    def remembered(rgb: Rgb) -> Pending:
        key = digest({str(rgb.shape): rgb})
        if not (found := cache.get([key])):
            cache.put(found := {key: observe(rgb)()})
        return lambda: found[key]

    return remembered
