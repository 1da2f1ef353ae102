"""From whatever a user gives as a video to its footage."""

from math import inf
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np

from rvos_mm.errors import ConfigError, DataError

from .footage import DEFAULT_RATE, Footage, FrameArray
from .frames import open_image
from .image_files import AnimatedImage, ImageFiles, is_animated
from .names import ANIMATION_SUFFIXES, IMAGE_SUFFIXES, all_images
from .streams import copy_of
from .video_file import VideoFile

MAX_FRAMES = 500_000
MAX_SIDE = 8192
MAX_ASPECT_RATIO = 6  # some recipes scale the short side alone, so a strip would become huge
MIN_FPS, MAX_FPS = 0.001, 10_000
ROUNDING = 0.0006  # Matroska rounds times to the nearest millisecond

VideoLike = str | PathLike[str] | IO[bytes] | np.ndarray | Footage


def open_footage(
    source: VideoLike,
    fps: float | None = None,
    start: float = 0,
    end: float | None = None,
    stride: int = 1,
) -> Footage:
    """Open a user's video or a part of it, and refuse it if it is broken or too large.

    Args:
        source: The path of a video file, a folder of frames or an image; an open binary file; or
            a (T, H, W, 3) uint8 RGB array.
        fps: Of a video, keep at most this many frames a second. For images and arrays, which have
            no timing, it is their rate (24 by default).
        start, end: Keep the frames from ``start`` until before ``end``, in seconds.
        stride: Of those frames, keep every ``stride``-th.
    """
    if stride < 1 or not (fps is None or MIN_FPS <= fps <= MAX_FPS):
        raise ConfigError(
            f'stride must be at least 1, and fps from {MIN_FPS} to {MAX_FPS}, '
            f'but they are {stride} and {fps}.'
        )
    footage = _footage_of(source, fps or DEFAULT_RATE)
    if (start, end, stride) != (0, None, 1) or (fps and footage.is_timed):
        positions = _positions(footage, fps, start, inf if end is None else end)
        footage = footage.select(positions[::stride])
    _check_limits(footage)
    return footage


def footage_at(path: Path, rate: float = DEFAULT_RATE) -> Footage:
    """The footage of a video file, a folder of frames, or a still or animated image."""
    if not path.exists():
        raise DataError(f'There is no video, image or folder at {path}.')
    if path.is_dir():
        return ImageFiles(all_images(path), rate, str(path))
    if path.suffix.lower() in ('.heic', '.heif'):  # FFmpeg would give one of its tiles
        raise DataError(f'{path} is a HEIF image, which cannot be read. Export it as a JPEG.')
    if path.suffix.lower() not in (*IMAGE_SUFFIXES, *ANIMATION_SUFFIXES):
        return VideoFile(str(path), rate)
    with open_image(str(path)) as image:
        if is_animated(image):
            return AnimatedImage(str(path), rate)
    return ImageFiles([str(path)], rate, str(path))


def _footage_of(source: VideoLike, rate: float) -> Footage:
    if isinstance(source, Footage):
        return source
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if not path.is_fifo():
            return footage_at(path, rate)
        with path.open('rb') as pipe:
            return _footage_of(pipe, rate)
    if not hasattr(source, 'read'):
        return FrameArray(np.asarray(source), rate)
    copy = copy_of(source)
    try:
        footage = footage_at(copy.path, rate)
        len(footage)
    except DataError as error:
        raise DataError(str(error).replace(str(copy.path), copy.name)) from error
    footage.name, footage.temporary_file = copy.name, copy
    return footage


def _positions(footage: Footage, fps: float | None, start: float, end: float) -> list[int]:
    *times, length = footage.times()
    shown = np.array(times) + ROUNDING * footage.is_timed + 1e-9
    positions = np.flatnonzero((start <= shown) & (shown < end))
    if not len(positions):
        until = 'its end' if end == inf else f'{end:g} s'
        raise DataError(
            f'{footage} has no frame from {start:g} s to {until}. It lasts {length:g} s.'
        )
    if fps and footage.is_timed:
        intervals = np.floor((shown[positions] - times[positions[0]] + ROUNDING) * fps)
        positions = positions[np.unique(intervals, return_index=True)[1]]
    return positions.tolist()


def _check_limits(footage: Footage) -> None:
    if not 0 < len(footage) <= MAX_FRAMES:
        raise DataError(f'{footage} has {len(footage):,} frames. It needs 1 to {MAX_FRAMES:,}.')
    height, width = size = footage.size()
    if not 0 < max(size) <= min(MAX_SIDE, MAX_ASPECT_RATIO * min(size)):
        raise DataError(
            f'{footage} is {width} x {height} pixels. A side may have at most {MAX_SIDE}, '
            f'and at most {MAX_ASPECT_RATIO} times as many as the other.'
        )
