"""Footage that Pillow decodes: one image for each frame, or an animated image."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from rvos_mm.errors import DataError

from .footage import DEFAULT_RATE, Footage
from .frames import Size, image_size, open_image, upright
from .pixels import image_pixels


class ImageFiles(Footage):
    """One image for each frame, which is named after its file."""

    def __init__(
        self, paths: Sequence[str], rate: float = DEFAULT_RATE, name: str | None = None
    ) -> None:
        self.paths, self.rate = paths, rate
        self.name = name or paths[0].rpartition('/')[0]

    def __len__(self) -> int:
        return len(self.paths)

    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        for path in (self.paths[position] for position in positions):
            with open_image(path) as image:
                if is_animated(image):
                    raise DataError(
                        f'{path} holds several frames, where one is expected. '
                        'Give it as a video of its own.'
                    )
                pixels = image_pixels(upright(image), path)
            yield pixels

    def size(self) -> Size:
        return image_size(self.paths[0])

    def frame_name(self, position: int) -> str:
        return Path(self.paths[position]).stem

    def _place(self, position: int) -> str:
        return self.paths[position]


class AnimatedImage(Footage):
    """An animated GIF, WebP, PNG or AVIF, or the pages of a TIFF, which have no timing."""

    def __init__(self, path: str, rate: float = DEFAULT_RATE) -> None:
        self.name, self.paths, self.rate = path, [path], rate
        self.milliseconds = []
        with open_image(path) as image:
            for frame in ImageSequence.Iterator(image):
                frame.load()  # WebP tells the duration only then
                self.milliseconds.append(frame.info.get('duration', 0))
        self.is_timed = any(self.milliseconds)

    def __len__(self) -> int:
        return len(self.milliseconds)

    def decode(self, positions: Sequence[int]) -> Iterator[np.ndarray]:
        with open_image(self.paths[0]) as image:
            for position in positions:
                image.seek(position)
                yield image_pixels(upright(image.copy()), self.name)

    def times(self) -> np.ndarray:
        return np.cumsum([0, *(each / 1000 or 1 / self.rate for each in self.milliseconds)])


def is_animated(image: Image.Image) -> bool:
    """The further pictures in a phone's JPEG, which Pillow calls MPO, are depth or gain maps."""
    return getattr(image, 'is_animated', False) and image.format != 'MPO'
