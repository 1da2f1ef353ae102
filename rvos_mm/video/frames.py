"""Single image files, and their sizes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from rvos_mm.errors import DataError

from .names import frame_number, listed_images, numbered_images  # noqa: F401

Size = tuple[int, int]

SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that exchange height and width


def __getattr__(name: str) -> Any:
    if name not in ('ImageFiles', 'VideoFile'):
        raise AttributeError(name)
    from rvos_mm import video

    return getattr(video, name)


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
    with open_image(path) as image:
        # PNG's own getexif would decode the pixels, and a TIFF reports its size already turned.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        if orientation in SIDEWAYS and image.format != 'TIFF':
            return image.width, image.height
        return image.height, image.width


def load_image(path: str, content: IO[bytes] | None = None) -> Image.Image:
    """Decode the file at ``path``, or the ``content`` of that name, turned as its EXIF tag says."""
    with open_image(path, content) as image:
        ImageOps.exif_transpose(image, in_place=True)
    return image


def save_image(pixels: np.ndarray, path: Path, palette: Sequence[int] | None = None) -> None:
    """Write a PNG quickly, or a JPEG with little loss, as the suffix says."""
    image = Image.fromarray(np.ascontiguousarray(pixels))
    if palette:
        image.putpalette(palette)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_level=1, quality=95, subsampling=0)


def stack_images(images: Sequence[np.ndarray], paths: Sequence[str]) -> np.ndarray:
    for path, image in zip(paths, images, strict=True):
        check_size(path, image.shape[:2], paths[0], images[0].shape[:2])
    return np.stack(images)


def check_size(name: object, size: Sequence[int], other: object, expected: Sequence[int]) -> None:
    if tuple(size) != tuple(expected):
        raise DataError(
            f'{name} has height and width {tuple(size)}, but {other} has {tuple(expected)}.'
        )
