"""Accuracy and time on labelled photos and walks."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from scene_recognition_ros.arrays import Array, Rgb
from scene_recognition_ros.evaluation.benchmark.measurement import Cost, Measurement, cost_of, spread, timed
from scene_recognition_ros.evaluation.benchmark.peer import Peer
from scene_recognition_ros.evaluation.benchmark.walks import Walk
from scene_recognition_ros.recognition.encoder import image_tower
from scene_recognition_ros.recognition.recognizer import Recognizer
from scene_recognition_ros.recognition.words.source import Detector
from scene_recognition_ros.sources.datasets import Sample, label_names
from scene_recognition_ros.sources.frame import Frame
from scene_recognition_ros.sources.photos import list_photos, read_photo
from scene_recognition_ros.storage import fingerprint
from scene_recognition_ros.tracking.tracker import SceneTracker
from scene_recognition_ros.training.features import encode
from scene_recognition_ros.training.views import PhotoView
from scene_recognition_ros.training.workers import Workers

_TIMED_PHOTOS = 40
_FULL_SIZE = 100_000


class Contest:
    """Scores every contender on the same photos and labels."""

    def __init__(
        self, ours: Mapping[str, Recognizer], peers: Mapping[str, Peer], train: Sequence[Sample], device: str
    ) -> None:
        self._ours, self._peers, self._workers = ours, peers, Workers(device)
        self.trained = label_names(train)
        encoders = {recognizer.model.spec.encoder.repository for recognizer in ours.values()}
        self._heads = {name: self._linear_head(peers[name], train) for name in encoders} if train else {}

    def photos(self, case: str, samples: Sequence[Sample], labels: Sequence[str]) -> Iterator[Measurement]:
        """Yield top-1 and the time a photo, reading the file included."""
        paths = [sample.path for sample in samples]
        costs = self._peer_costs(spread(paths, _TIMED_PHOTOS))
        top1 = yield from self._baselines(case, samples, labels)
        yield from (Measurement(case, self._peers[name].name, "ms", cost.wall) for name, cost in costs.items())
        for name, recognizer in self._ours.items():
            encoder = recognizer.model.spec.encoder.repository
            answers, cost = timed(partial(_photo_answer, recognizer.with_labels(labels)), paths)
            right = fmean(answer == sample.label for answer, sample in zip(answers, samples, strict=True))
            yield Measurement(case, name, "top-1", right, top1[encoder])
            yield Measurement(case, name, "ms", cost.wall, costs[encoder].wall)

    def walk(self, walk: Walk, labels: Sequence[str]) -> Iterator[Measurement]:
        """Yield the CPU time a frame, and top-1 of each frame's own scores, with words reused as in the node."""
        case, paths = str(walk), list_photos(walk.folder)
        costs = self._peer_costs(spread(paths, 15))
        top1 = (yield from self._baselines(case, [Sample(p, walk.label) for p in paths], labels)) if walk.label else {}
        for name, recognizer in self._ours.items():
            tracker, encoder = SceneTracker(recognizer.with_labels(labels)), recognizer.model.spec.encoder.repository
            answers, cost = timed(partial(_frame_answer, tracker), walk.frames(), warm_up=0)
            if walk.label:
                yield Measurement(case, name, "top-1", answers.count(walk.label) / len(answers), top1[encoder])
            yield Measurement(case, name, "CPU ms", cost.cpu, costs[encoder].cpu)

    def _peer_costs(self, paths: Sequence[Path]) -> dict[str, Cost]:
        def answer(peer: Peer, path: Path) -> str:
            return peer(read_photo(path))

        return {name: cost_of(partial(answer, peer), paths) for name, peer in self._peers.items()}

    def _baselines(
        self, case: str, samples: Sequence[Sample], labels: Sequence[str]
    ) -> Generator[Measurement, None, dict[str, float]]:
        truth, top1 = np.array([sample.label for sample in samples]), {}
        for name, peer in self._peers.items():
            peer.set_labels(labels)
            embeddings = self._embeddings(peer, samples)
            top1[name] = float((np.array(labels)[(embeddings @ peer.weights.T).argmax(axis=1)] == truth).mean())
            yield Measurement(case, peer.name, "top-1", top1[name])
            if name in self._heads and set(labels) == set(self.trained):
                weights, bias = self._heads[name]
                right = float((np.array(self.trained)[(embeddings @ weights + bias).argmax(axis=1)] == truth).mean())
                yield Measurement(case, peer.name.replace("zero-shot", "linear head"), "top-1", right, top1[name])
        return top1

    def _embeddings(self, peer: Peer, samples: Sequence[Sample]) -> Array:
        """Cached, and in half precision where that is faster: otherwise this would take most of a run."""

        def embed(rgb: Rgb) -> Array:
            with self._workers.encoding_precision():
                return peer.embed(rgb)

        observer = Detector(
            name=peer.name, fingerprint=fingerprint("peer", peer.spec.sha256), side=_FULL_SIZE, load=lambda _: embed
        )
        return encode(observer, [PhotoView(sample.path) for sample in samples], self._workers)

    def _linear_head(self, peer: Peer, train: Sequence[Sample]) -> tuple[Array, Array]:
        """Fit a logistic regression to the encoder's embeddings. Returns its weights and its bias."""
        embeddings = torch.tensor(encode(image_tower(peer.spec), [PhotoView(s.path) for s in train], self._workers))
        classes, centre = torch.tensor([self.trained.index(sample.label) for sample in train]), embeddings.mean(dim=0)
        weights = torch.zeros(embeddings.shape[1], len(self.trained), requires_grad=True)
        optimiser = torch.optim.LBFGS([weights], max_iter=80, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimiser.zero_grad()
            value = torch.nn.functional.cross_entropy((embeddings - centre) @ weights, classes)
            value = value + 0.05 / len(train) * weights.square().sum()
            value.backward()
            return value

        optimiser.step(loss)
        return weights.numpy(force=True), (-centre @ weights).numpy(force=True)


def _photo_answer(recognizer: Recognizer, path: Path) -> str:
    return recognizer(read_photo(path, min_side=recognizer.channels.min_side)).candidates(1)[0].label


def _frame_answer(tracker: SceneTracker, frame: Frame) -> str:
    return tracker.update(frame).recognition.candidates(1)[0].label
