"""Single image files, and their sizes."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from rvos_mm.errors import DataError

Size = tuple[int, int]

SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that exchange height and width
BAD_EXIF = (SyntaxError, TypeError, ValueError, struct.error)


@contextmanager
def open_image(path: str, content: IO[bytes] | None = None) -> Iterator[Image.Image]:
    """Pillow's image, not yet decoded or turned. A failure while it is open names the file."""
    try:
        with Image.open(content or path) as image:
            yield image
    except (OSError, EOFError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise DataError(f'{path} cannot be read as an image: {error}') from error


def image_size(path: str) -> Size:
    """The height and width that :func:`load_image` gives, from the file's header."""
    with open_image(path) as image, suppress(*BAD_EXIF):
        # PNG's own getexif would decode the pixels, and a TIFF reports its size already turned.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        if orientation in SIDEWAYS and image.format != 'TIFF':
            return image.width, image.height
    return image.height, image.width


def load_image(path: str) -> Image.Image:
    """Decode the file, turned as its EXIF tag says."""
    with open_image(path) as image:
        return upright(image)


def upright(image: Image.Image) -> Image.Image:
    """Decode the image, and turn it in place. Like a viewer, ignore tags that are damaged."""
    image.load()
    with suppress(*BAD_EXIF):
        ImageOps.exif_transpose(image, in_place=True)
    return image


def save_image(image: Image.Image | np.ndarray, path: Path) -> None:
    """Write a PNG quickly, or a JPEG with little loss, as the suffix says."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(np.ascontiguousarray(image))
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_level=1, quality=95, subsampling=0)


def check_size(name: object, size: Sequence[int], other: object, expected: Sequence[int]) -> None:
    if tuple(size) != tuple(expected):
        raise DataError(
            f'{name} has height and width {tuple(size)}, but {other} has {tuple(expected)}.'
        )
