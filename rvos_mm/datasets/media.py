"""Decoding frames and label images."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from rvos_mm.errors import DataError


def read_video_window(path: Path, centre: int, length: int) -> np.ndarray:
    """Decode ``length`` frames, (T, H, W, 3) RGB, of which frame ``centre`` is number T // 2.

    Frames count from 0, and the video's first and last repeat beyond its ends.
    """
    first = centre - length // 2
    frames, count = [], 0
    # FFmpeg's threads do not survive the fork of a data loader's worker, which would wait for them
    # for ever. So use none, and not the converter that PyAV shares between all frames.
    to_rgb = partial(VideoReformatter().reformat, format='rgb24', threads=1)
    try:
        with av.open(str(path)) as container:
            container.streams.video[0].thread_count = 1
            for count, frame in enumerate(container.decode(video=0), start=1):
                if count > first:
                    frames.append(to_rgb(frame).to_ndarray())
                if count == first + length:
                    break
    except (av.FFmpegError, IndexError) as error:
        raise DataError(f'{path} cannot be decoded as a video: {error}') from error
    if count <= centre:
        raise DataError(f'{path} has only {count} frames, but its frame {centre + 1} is annotated.')
    positions = np.arange(first, first + length) - max(first, 0)
    return np.stack([frames[position] for position in positions.clip(0, len(frames) - 1)])


def read_frames(paths: Sequence[Path]) -> np.ndarray:
    """Read images of one size as (T, H, W, 3) RGB."""
    return _stack([np.asarray(_open(path).convert('RGB')) for path in paths], paths)


def read_label_maps(paths: Sequence[Path]) -> np.ndarray:
    """Read the stored indices of palette or grey images of one size as (K, H, W)."""
    label_maps = [np.asarray(_open(path)) for path in paths]
    for path, label_map in zip(paths, label_maps, strict=True):
        if label_map.ndim != 2:
            raise DataError(f'{path} holds colours, not object ids. Save it as a palette PNG.')
    return _stack(label_maps, paths)


def _open(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            image.load()
    except OSError as error:
        raise DataError(f'{path} cannot be read as an image: {error}') from error
    return image


def _stack(images: Sequence[np.ndarray], paths: Sequence[Path]) -> np.ndarray:
    for path, image in zip(paths, images, strict=True):
        if image.shape != images[0].shape:
            raise DataError(
                f'{path} has height and width {image.shape[:2]}, but {paths[0].name} has '
                f'{images[0].shape[:2]}.'
            )
    return np.stack(images)
