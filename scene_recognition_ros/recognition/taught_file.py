"""Teaching and forgetting places, and keeping them on disk: one safetensors file for each encoder."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy

from scene_recognition_ros.arrays import Array, digest
from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.recognition.labels import check_name, plain
from scene_recognition_ros.recognition.model_folder import Model, load_model, presets
from scene_recognition_ros.recognition.scene import Recognition
from scene_recognition_ros.recognition.spec import EncoderSpec
from scene_recognition_ros.storage import locked, scratch_folder, write_atomically

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MAX_ROOMS, MAX_VIEWS = 200, 64
LESSON_RATE = 2.0
"""The frames a second that are taken from a stream."""
_MAX_BYTES = 128 * 2**20
_DUPLICATE = 0.99


def is_teachable(model: Model) -> bool:
    """Tell whether a model has the whole picture in its encoder's space."""
    spec = model.spec
    return not spec.trained or (spec.open_set and [source.dense for source in spec.words] == [True])


def check_teachable(model: Model, name: str) -> None:
    """Refuse a bad name, or a model whose words don't carry enough of the picture."""
    check_name(name)
    if not is_teachable(model):
        raise SceneError("Only a preset, or an open-set model with the tagger's full vocabulary, can be taught.")


def read_rooms(model: Model, *folders: Path | None) -> dict[EncoderSpec, dict[str, Array]]:
    """Return each room's views, by the encoder that saw them: the model's own, or a preset's."""
    found: dict[EncoderSpec, dict[str, Array]] = {}
    for folder in filter(None, folders):
        for path, encoder in _files(model, folder).items():
            if encoder is None or not model.spec.open_set:
                log.warning("The rooms in %s were taught to another model, and are left out. Teach them again.", path)
                continue
            for name, views in _read(path, encoder).items():
                known = _spelling(rooms := found.setdefault(encoder, {}), name)
                rooms[known] = np.concatenate([rooms.get(known, views[:0]), views])
    return found


def count_views(model: Model, folder: Path) -> dict[str, int]:
    """Return how many views each of a folder's rooms has."""
    counts: dict[str, int] = {}
    for rooms in read_rooms(model, folder).values():
        for name, views in rooms.items():
            counts[_spelling(counts, name)] = counts.get(_spelling(counts, name), 0) + len(views)
    return counts


def teach(model: Model, folder: Path, name: str, frames: Sequence[Recognition]) -> int:
    """Add frames to a room, and return how many different views it then has."""
    check_teachable(model, name := " ".join(name.split()))
    new = [frame.embedding for frame in frames if frame.view.quality and frame.embedding is not None]
    if not new:
        raise SceneError(f"There is no usable view of {name}. Check that frames arrive, and are not blank or dark.")
    with _editing(model.spec.encoder, folder) as rooms:
        name = _spelling(rooms, name)
        if name not in rooms and len(rooms) >= MAX_ROOMS:
            raise SceneError(f"The limit of {MAX_ROOMS} taught rooms is reached. Forget one first.")
        rooms[name] = _most_varied(np.array([*rooms.get(name, ()), *new], np.float32))
        return len(rooms[name])


def forget(model: Model, folder: Path, name: str) -> None:
    """Remove a room, whichever encoders saw it."""
    taught = [encoder for encoder, rooms in read_rooms(model, folder).items() if _spelling(rooms, name) in rooms]
    if not taught:
        known = ", ".join(count_views(model, folder)) or "none"
        raise SceneError(f"No room {name!r} is taught in {folder}. Its rooms: {known}.")
    for encoder in taught:
        with _editing(encoder, folder) as rooms:
            rooms.pop(_spelling(rooms, name), None)


def copy_rooms(model: Model, folder: Path) -> None:
    """Give a copy of a model folder the rooms of the original."""
    for encoder, taught in read_rooms(model, model.folder).items():
        with _editing(encoder, folder) as rooms:
            rooms.update(taught)


def _files(model: Model, folder: Path) -> dict[Path, EncoderSpec | None]:
    if not (paths := sorted(folder.glob("rooms-*.safetensors"))):
        return {}
    encoders = {_path(each.spec.encoder, folder): each.spec.encoder for each in (*map(load_model, presets()), model)}
    return {path: encoders.get(path) for path in paths}


def _path(encoder: EncoderSpec, folder: Path) -> Path:
    return folder / f"rooms-{encoder.sha256[:12]}.safetensors"


def _spelling(names: Iterable[str], name: str) -> str:
    return next((known for known in names if plain(known) == plain(name)), name)


def _most_varied(views: Array) -> Array:
    kept, nearest = [0], views @ views[0]
    while len(kept) < MAX_VIEWS and nearest.min() < _DUPLICATE:
        kept.append(int(nearest.argmin()))
        nearest = np.maximum(nearest, views @ views[kept[-1]])
    return views[kept]


def _read(path: Path, encoder: EncoderSpec) -> dict[str, Array]:
    damaged = SceneError(f"{path} is damaged. Restore it, or move it away and teach its rooms again.")
    if path.stat().st_size > _MAX_BYTES:
        raise damaged
    try:
        with safetensors.safe_open(path, "np") as file:
            header = json.loads(file.metadata()["rooms"])
            if (version := header["format_version"]) != FORMAT_VERSION:
                raise SceneError(f"{path} has the format version {version}. Upgrade scene_recognition_ros.")
            rooms = {name: file.get_tensor(str(number)) for number, name in enumerate(header["names"])}
        if (header["encoder"], header["sha256"]) != (encoder.sha256, digest(rooms)):
            raise damaged
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise damaged from error
    return rooms


@contextmanager
def _editing(encoder: EncoderSpec, folder: Path) -> Iterator[dict[str, Array]]:
    """Yield the rooms to change, and then save them. A lock keeps two teachers from losing each other's room."""
    path = _path(encoder, folder)
    with scratch_folder(folder), locked(folder):
        rooms = _read(path, encoder) if path.exists() else {}
        yield rooms
        header = {
            "format_version": FORMAT_VERSION,
            "encoder": encoder.sha256,
            "names": list(rooms),
            "sha256": digest(rooms),
        }
        tensors = {str(number): views for number, views in enumerate(rooms.values())}
        write_atomically(path, safetensors.numpy.save(tensors, {"rooms": json.dumps(header)}))
