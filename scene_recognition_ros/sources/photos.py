"""Image files, and folders of them."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from natsort import natsorted, ns
from PIL import Image, ImageOps, UnidentifiedImageError

from scene_recognition_ros.arrays import Rgb
from scene_recognition_ros.errors import SceneError
from scene_recognition_ros.pixels import MAX_PIXELS, check_size

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".ppm", ".pgm", ".gif"})
_FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "PPM", "GIF")
_open_image = Image.open
"""Pillow's own. Loading Ultralytics replaces it with one that answers a damaged file by installing a package."""


def is_photo(path: Path) -> bool:
    """Tell whether a file's name is that of an image."""
    return path.suffix.lower() in SUFFIXES


def is_hidden(name: str) -> bool:
    """Tell whether a name is one that file managers and archivers leave behind."""
    return name.startswith(".") or name in {"__MACOSX", "@eaDir"}


def list_photos(folder: Path) -> list[Path]:
    """List the images in and below a folder, with frame10 after frame9."""
    return natsorted(_walk(folder, {folder.resolve()}), alg=ns.PATH | ns.IGNORECASE)


def _walk(folder: Path, above: set[Path]) -> Iterator[Path]:
    for entry in os.scandir(folder):
        path = Path(entry.path)
        if is_hidden(entry.name):
            continue
        if not entry.is_dir():
            if is_photo(path):
                yield path
        elif path.resolve() not in above:  # a link may lead back up
            yield from _walk(path, above | {path.resolve()})


def read_photo(path: Path, *, min_side: int | None = None) -> Rgb:
    """Read an image file. See :func:`decode_photo`."""
    try:
        return decode_photo(path, min_side=min_side)
    except SceneError as error:
        raise SceneError(f"Cannot read {path}. {error}") from error


def decode_photo(file: Path | IO[bytes], *, min_side: int | None = None) -> Rgb:
    """Decode an image upright, and on white where it is transparent. A JPEG may shrink to ``min_side``."""
    try:
        with _open_image(file, formats=_FORMATS) as image:
            check_size(*image.size)
            if min_side:
                image.draft("RGB", (min_side, min_side))
            ImageOps.exif_transpose(image, in_place=True)
            return _rgb(image)
    except UnidentifiedImageError as error:
        raise SceneError(f"It is not an image in one of the formats {', '.join(_FORMATS)}.") from error
    except Image.DecompressionBombError as error:
        raise SceneError(f"The image is past the limit of {MAX_PIXELS // 10**6} megapixels. Shrink it.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise SceneError(f"The image is missing, damaged or cut short ({error}).") from error


def _rgb(image: Image.Image) -> Rgb:
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in {"RGBA", "LA", "PA"} or "transparency" in image.info:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
