"""A video file, a folder of frames, an image or an array, read frame by frame."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import ImageOps

from rvos_mm.errors import DataError
from rvos_mm.video.frames import VideoFile, check_size, load_image, upright_pixels

MAX_FRAMES = 500_000
MAX_SIDE = 8192
MAX_ASPECT_RATIO = 6  # some recipes scale the short side alone, so a strip would become huge
DEFAULT_RATE = 24
IMAGE_SUFFIXES = ('.bmp', '.jpeg', '.jpg', '.png', '.tif', '.tiff', '.webp')

VideoLike = str | PathLike[str] | np.ndarray


class Frame(NamedTuple):
    """``pixels`` (H, W, 3) uint8 RGB, shown from ``time`` for ``duration`` seconds."""

    name: str
    pixels: np.ndarray
    time: float
    duration: float


@dataclass(frozen=True)
class Footage:
    """Frames of one size, which can be iterated over several times.

    Attributes:
        length: The number of frames, as far as it is known before decoding.
        file: The video file, if it is one, which has the sound.
    """

    name: str
    length: int
    read: Callable[[], Iterable[Frame]]
    file: VideoFile | None = None

    def __post_init__(self) -> None:
        if not 0 < self.length <= MAX_FRAMES:
            raise DataError(
                f'{self.name} has {self.length:,} frames. It needs 1 to {MAX_FRAMES:,}.'
            )

    def __iter__(self) -> Iterator[Frame]:
        size = None
        for frame in self.read():
            size = size or self._allowed(frame.pixels.shape[:2])
            name = f'Frame {frame.name} of {self.name}'
            check_size(name, frame.pixels.shape[:2], 'the first', size)
            yield frame
        if size is None:
            raise DataError(f'No frame of {self.name} can be decoded.')

    def _allowed(self, size: Sequence[int]) -> Sequence[int]:
        if not 0 < max(size) <= min(MAX_SIDE, MAX_ASPECT_RATIO * min(size)):
            raise DataError(
                f'{self.name} is {size[1]} x {size[0]} pixels. A side may have at most {MAX_SIDE}, '
                f'and at most {MAX_ASPECT_RATIO} times as many as the other.'
            )
        return size


def open_footage(source: VideoLike | Footage, rate: float = DEFAULT_RATE) -> Footage:
    """``rate`` is the frames per second of footage that has no timing of its own."""
    if isinstance(source, Footage):
        return source
    if not isinstance(source, str | PathLike):
        return _of_array(np.asarray(source), rate)
    path = Path(source).expanduser()
    if not path.exists():
        raise DataError(f'There is no video, image or folder at {path}.')
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        paths = _images_in(path) if path.is_dir() else [path]
        return Footage(str(path), len(paths), partial(_read_images, paths, rate))
    file = VideoFile(str(path))
    _check_whole(file)
    return Footage(str(path), len(file), partial(_decode, file, rate), file)


def _of_array(array: np.ndarray, rate: float) -> Footage:
    frames = array[None] if array.ndim == 3 else array
    if frames.dtype != np.uint8 or frames.ndim != 4 or frames.shape[-1] != 3:
        raise DataError(
            f'An array of frames must be (T, H, W, 3) uint8 RGB, not {array.shape} {array.dtype}.'
        )

    def read() -> Iterator[Frame]:
        return (Frame(f'{i:05}', pixels, i / rate, 1 / rate) for i, pixels in enumerate(frames))

    return Footage('the array', len(frames), read)


def _images_in(folder: Path) -> list[Path]:
    """In the order of their numbers, so that 2 comes before 10."""
    visible = [path for path in folder.iterdir() if not path.name.startswith('.')]
    paths = [path for path in visible if path.suffix.lower() in IMAGE_SUFFIXES]
    if not paths:
        raise DataError(f'{folder} holds no images ({", ".join(IMAGE_SUFFIXES)}).')
    stem, count = Counter(path.stem for path in paths).most_common(1)[0]
    if count > 1:
        raise DataError(f'{folder} has {count} images named {stem}. Keep one for each frame.')
    return sorted(paths, key=lambda p: re.sub(r'\d+', lambda n: n[0].zfill(32), p.stem.lower()))


def _read_images(paths: Sequence[Path], rate: float) -> Iterator[Frame]:
    for index, path in enumerate(paths):
        image = ImageOps.exif_transpose(load_image(str(path)))
        if image.mode.startswith('I;16'):  # converting would clip it to white
            image = image.point(lambda value: value / 257)
        yield Frame(path.stem, np.asarray(image.convert('RGB')), index / rate, 1 / rate)


def _decode(file: VideoFile, default_rate: float) -> Iterator[Frame]:
    converter, end = VideoReformatter(), 0.0
    with file.open() as container:
        stream = container.streams.video[0]
        usual = 1 / float(stream.guessed_rate or default_rate)
        for index, frame in enumerate(container.decode(stream)):
            time = end if frame.time is None else frame.time
            duration = float(frame.duration * stream.time_base) or usual
            end = time + duration
            yield Frame(f'{index:05}', upright_pixels(frame, converter), time, duration)


def _check_whole(file: VideoFile) -> None:
    """Refuse a file that is cut off, of which FFmpeg would read the start without complaint."""
    with file.open() as container:
        stream, end, broken = container.streams.video[0], 0.0, False
        for packet in container.demux():
            broken |= packet.is_corrupt and packet.stream is stream
            if packet.pts is not None:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if broken or _ends_early(container, end):
            raise DataError(f'{file} is cut off or damaged: its data ends after {end:.1f} s.')


def _ends_early(container: Any, end: float) -> bool:
    """Whether the file's index or duration promises more. Its frame count is often wrong."""
    stream = container.streams.video[0]
    if any(entry.pos + entry.size > container.size for entry in stream.index_entries):
        return True
    promised = (container.duration or 0) / 1e6
    return 'matroska' in container.format.name and end < promised - 0.25
