"""The recognizer, which the node, the command line and the evaluation all call."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from scene_recognition_ros.arrays import Array, Rgb
from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.pixels import check_size, halve
from scene_recognition_ros.recognition.channels import Channels, Reading
from scene_recognition_ros.recognition.classifier import Classifier, make_classifier
from scene_recognition_ros.recognition.encoder import TextEncoder
from scene_recognition_ros.recognition.labels import Label, LabelChoice, load_labels, plain
from scene_recognition_ros.recognition.model_folder import Model, load_model
from scene_recognition_ros.recognition.scene import Embeddings, Recognition, verdict
from scene_recognition_ros.recognition.taught import TaughtRooms
from scene_recognition_ros.recognition.taught_file import read_rooms
from scene_recognition_ros.recognition.view import View
from scene_recognition_ros.recognition.words.registry import with_topic_words, with_vocabulary
from scene_recognition_ros.recognition.words.source import seen
from scene_recognition_ros.recognition.words.tagger import read_vocabulary
from scene_recognition_ros.runtime.selection import choose_device, choose_runtime
from scene_recognition_ros.settings import DEFAULTS, Settings

WordSupply = Callable[[Rgb, View, Array], Reading | None]
"""Gives the words for a picture, from the picture, its view and its image features."""


@dataclass(frozen=True, kw_only=True)
class Recognizer:
    """Call it on an RGB array. It keeps no state, so threads may share one."""

    model: Model
    channels: Channels
    classifier: Classifier
    taught: TaughtRooms
    device: str
    runtime: str

    @classmethod
    def load(
        cls,
        model: str | Path | Model = DEFAULTS.model,
        *,
        labels: LabelChoice | None = None,
        vocabulary: str | Path | None = None,
        device: str = DEFAULTS.device,
        runtime: str = DEFAULTS.runtime,
        threads: int = DEFAULTS.threads,
    ) -> "Recognizer":
        """Load a preset or a model folder. The first time, this downloads and prepares its encoders."""
        loaded = model if isinstance(model, Model) else load_model(model)
        if vocabulary:
            loaded = with_vocabulary(loaded, read_vocabulary(Path(vocabulary).expanduser()))
        chosen = choose_labels(loaded, labels)
        rooms = read_rooms(loaded, loaded.folder)
        device = choose_device(device, runtime)
        engine = choose_runtime(runtime, device=device, threads=threads)
        text_encoder = TextEncoder(loaded.spec.encoder, device)
        return cls(
            model=loaded,
            classifier=make_classifier(loaded, chosen, text_encoder),
            channels=Channels(loaded, engine, text_encoder, device),
            taught=TaughtRooms(rooms, text_encoder, loaded.spec.encoder.logit_scale),
            device=device,
            runtime=engine.description,
        )

    @classmethod
    def from_settings(cls, settings: Settings, *, labels: LabelChoice | None = None) -> "Recognizer":
        """Load what a node's parameters or a command's options ask for."""
        model = load_model(settings.model)
        return cls.load(
            with_topic_words(model) if settings.detections else model,
            labels=labels or settings.labels,
            vocabulary=settings.vocabulary,
            device=settings.device,
            runtime=settings.runtime,
            threads=settings.threads,
        )

    def with_labels(self, labels: LabelChoice | None) -> "Recognizer":
        """Return a recognizer for other labels, which shares this one's networks."""
        text_encoder = TextEncoder(self.model.spec.encoder, self.device)
        return replace(self, classifier=make_classifier(self.model, choose_labels(self.model, labels), text_encoder))

    def with_rooms(self, folder: Path) -> "Recognizer":
        """Return a recognizer that also knows the rooms taught in a folder."""
        rooms, encoder = read_rooms(self.model, self.model.folder, folder), self.model.spec.encoder
        return replace(self, taught=TaughtRooms(rooms, TextEncoder(encoder, self.device), encoder.logit_scale))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Name the rooms that can be the answer, taught ones included."""
        return self.taught.joined(self.classifier.names)

    def __call__(self, rgb: Rgb, words: WordSupply | None = None) -> Recognition:
        """Recognise one picture. A stream passes ``words``, to reuse those of an earlier frame."""
        rgb = halve(_checked(rgb), self.channels.min_side)
        observations = [] if words else self.channels.observe(rgb)  # the longest job starts first
        backbone = self.channels.image_features(rgb)
        view, features = View.of(rgb), backbone()
        reading = words(rgb, view, features) if words else self.channels.read(observations, features)
        embeddings, image_weight = self.channels.fuse(features, reading)
        scores, fit = self.scores(embeddings)
        fit *= view.quality > 0
        return Recognition(
            status=verdict(fit),
            fit=fit,
            labels=self.labels,
            scores=scores,
            objects=seen(reading.words) if reading and view.quality else (),
            image_weight=image_weight,
            view=view,
            embeddings=embeddings,
            words=reading.words if reading else (),
        )

    def scores(self, embeddings: Embeddings) -> tuple[Array, float]:
        """Return each label's probability if one of them is right, and the probability that one is."""
        shares, fit = self.classifier.shares(embeddings), float(self.classifier.fit(embeddings))
        return self.taught.rescore(self.classifier, shares, fit, embeddings.text)

    def channel_scores(self, embeddings: Embeddings) -> dict[str, Array]:
        """Return the scores that each channel of the model gives alone."""
        i, t = embeddings.image, embeddings.text
        alone = {"image": i is not None and Embeddings(i, None, i), "text": t is not None and Embeddings(None, t, t)}
        return {name: self.scores(channel)[0] for name, channel in alone.items() if channel}


def choose_labels(model: Model, choice: LabelChoice | None) -> tuple[Label, ...]:
    """Resolve a choice of labels, and refuse those that the model can't take."""
    own = model.spec.default_labels or model.spec.trained_labels
    labels = load_labels(own if choice is None or choice == "" else choice)
    trained = {plain(label.name): label.name for label in model.spec.trained_labels}
    if not model.spec.open_set and (others := [label.name for label in labels if plain(label.name) not in trained]):
        raise SceneError(
            f"This model has a closed set of labels, and {others[0]!r} is not among them. "
            f"Choose from {', '.join(trained.values())}, or use the model fast."
        )
    return labels


def _checked(picture: Rgb) -> Rgb:
    rgb = np.asarray(picture)
    if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8:
        raise SceneError(f"Give an RGB array of uint8 with the shape (height, width, 3), not {rgb.dtype} {rgb.shape}.")
    check_size(rgb.shape[1], rgb.shape[0])
    return rgb
