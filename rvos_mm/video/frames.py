"""Where a video's frames come from: a folder of images, or a video file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import listdir
from pathlib import Path
from typing import IO, Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from rvos_mm.errors import DataError

Size = tuple[int, int]

_NUMBERED_IMAGE = re.compile(r'(?!\.)\D*(\d+)\.(?:jpe?g|png)', re.IGNORECASE)


@dataclass(frozen=True)
class ImageFiles:
    paths: Sequence[str]

    def __len__(self) -> int:
        return len(self.paths)

    def __str__(self) -> str:
        return str(Path(self.paths[0]).parent)

    def size(self) -> Size:
        """Height and width, from the first frame's header."""
        return image_size(self.paths[0])

    def read(self, positions: Sequence[int]) -> np.ndarray:
        """(T, H, W, 3) RGB."""
        paths = [self.paths[position] for position in positions]
        return stack_images([np.asarray(load_image(path).convert('RGB')) for path in paths], paths)


@dataclass(frozen=True)
class VideoFile:
    path: str

    def __len__(self) -> int:
        """Count packets, which needs no decoding, because the header's count may be wrong."""
        with self.open() as container:
            packets = container.demux(video=0)
            return sum(packet.size > 0 and not packet.is_discard for packet in packets)

    def __str__(self) -> str:
        return self.path

    def size(self) -> Size:
        _, height, width, _ = self.read([0]).shape
        return height, width

    def read(self, positions: Sequence[int]) -> np.ndarray:
        """(T, H, W, 3) RGB."""
        wanted, frames, converter = set(positions), {}, VideoReformatter()
        with self.open() as container:
            # FFmpeg's threads do not survive the fork of a data loader's worker, which would wait
            # for them for ever.
            container.streams.video[0].codec_context.thread_count = 1
            for position, frame in enumerate(container.decode(video=0)):
                if position in wanted:
                    frames[position] = upright_pixels(frame, converter)
                if len(frames) == len(wanted):
                    return np.stack([frames[each] for each in positions])
        raise DataError(f'{self.path} ends before its frame {max(positions) + 1}.')

    @contextmanager
    def open(self) -> Iterator[Any]:
        """PyAV's container. A failure while it is open names the file."""
        path = str(Path(self.path).absolute())  # never taken for a URL
        try:
            with av.open(path) as container:
                if not container.streams.video:
                    raise DataError(f'{self.path} holds no video.')
                yield container
        except UnicodeDecodeError as error:
            raise DataError(f'{self.path} has tags that are not UTF-8. Remove them.') from error
        except av.FFmpegError as error:
            raise DataError(
                f'{self.path} cannot be decoded as a video: {error.strerror}. '
                'It may be cut off or damaged.'
            ) from error


def upright_pixels(frame: av.VideoFrame, converter: VideoReformatter) -> np.ndarray:
    """(H, W, 3) RGB, turned as a player shows it.

    The converter that PyAV shares between all frames has threads, which do not survive a fork.
    """
    pixels = converter.reformat(frame, format='rgb24', threads=1).to_ndarray()
    return np.rot90(pixels, round(frame.rotation / 90))


def frame_number(file_name: str) -> int | None:
    """The number of an image named like ``00012.jpg`` or ``frame_12.PNG``; None for other files."""
    return int(match[1]) if (match := _NUMBERED_IMAGE.fullmatch(file_name)) else None


def numbered_images(folder: Path) -> dict[int, str]:
    """The paths of a folder's numbered images, in order."""
    images: dict[int, str] = {}
    for name in listdir(folder):  # noqa: PTH208  (paths would take five times as long)
        if (number := frame_number(name)) is not None:
            if number in images:
                raise DataError(f'{images[number]} and {name} beside it are both frame {number}.')
            images[number] = f'{folder}/{name}'
    return dict(sorted(images.items()))


def listed_images(folder: Path, numbers: Sequence[int]) -> list[str]:
    """The paths of the images with these numbers, all of which must be there."""
    images = numbered_images(folder)
    if not numbers:
        raise DataError(f'There are no frames to read in {folder}.')
    if missing := [number for number in numbers if number not in images]:
        more = f', and so are {len(missing) - 1} more' if missing[1:] else ''
        raise DataError(f'The frame {missing[0]:05} is missing from {folder}{more}.')
    return [images[number] for number in numbers]


@contextmanager
def _open_image(path: str, content: IO[bytes] | None = None) -> Iterator[Image.Image]:
    try:
        with Image.open(content or path) as image:
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise DataError(f'{path} cannot be read as an image: {error}') from error


def image_size(path: str) -> Size:
    with _open_image(path) as image:
        return image.height, image.width


def load_image(path: str, content: IO[bytes] | None = None) -> Image.Image:
    """Decode the file at ``path``, or the ``content`` that goes by that name."""
    with _open_image(path, content) as image:
        image.load()
    return image


def stack_images(images: Sequence[np.ndarray], paths: Sequence[str]) -> np.ndarray:
    for path, image in zip(paths, images, strict=True):
        check_size(path, image.shape[:2], paths[0], images[0].shape[:2])
    return np.stack(images)


def check_size(name: object, size: Sequence[int], other: object, expected: Sequence[int]) -> None:
    if tuple(size) != tuple(expected):
        raise DataError(
            f'{name} has height and width {tuple(size)}, but {other} has {tuple(expected)}.'
        )
