"""From whatever a user gives as a video to its footage."""

from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np

from rvos_mm.errors import DataError

from .footage import DEFAULT_RATE, Footage, FrameArray
from .frames import open_image
from .image_files import AnimatedImage, ImageFiles, is_animated
from .names import IMAGE_SUFFIXES, all_images
from .video_file import VideoFile

MAX_FRAMES = 500_000
MAX_SIDE = 8192
MAX_ASPECT_RATIO = 6  # some recipes scale the short side alone, so a strip would become huge

VideoLike = str | PathLike[str] | IO[bytes] | np.ndarray | Footage


def open_footage(source: VideoLike, rate: float = DEFAULT_RATE) -> Footage:
    """Open a user's video, and refuse it if it is broken or too large.

    Args:
        source: The path of a video file, a folder of frames or an image; an open binary file; or
            a (T, H, W, 3) uint8 RGB array.
        rate: The frames per second of footage that has no timing of its own.
    """
    if isinstance(source, Footage):
        return source
    if isinstance(source, str | PathLike):
        footage = footage_at(Path(source).expanduser(), rate)
    else:
        footage = FrameArray(np.asarray(source), rate)
    if not 0 < len(footage) <= MAX_FRAMES:
        raise DataError(f'{footage} has {len(footage):,} frames. It needs 1 to {MAX_FRAMES:,}.')
    height, width = size = footage.size()
    if not 0 < max(size) <= min(MAX_SIDE, MAX_ASPECT_RATIO * min(size)):
        raise DataError(
            f'{footage} is {width} x {height} pixels. A side may have at most {MAX_SIDE}, '
            f'and at most {MAX_ASPECT_RATIO} times as many as the other.'
        )
    return footage


def footage_at(path: Path, rate: float = DEFAULT_RATE) -> Footage:
    """The footage of a video file, a folder of frames, or a still or animated image."""
    if not path.exists():
        raise DataError(f'There is no video, image or folder at {path}.')
    if path.is_dir():
        return ImageFiles(all_images(path), rate, str(path))
    if path.suffix.lower() not in (*IMAGE_SUFFIXES, '.apng', '.gif'):
        return VideoFile(str(path), rate)
    with open_image(str(path)) as image:
        if is_animated(image):
            return AnimatedImage(str(path), rate)
    return ImageFiles([str(path)], rate, str(path))
