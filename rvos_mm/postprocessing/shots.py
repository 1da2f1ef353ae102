"""Dividing a video into windows that no scene cut runs through."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import ndimage

THUMBNAIL = (8, 8)  # so coarse that motion changes it little
LEAST_CHANGE = 10  # the mean over a thumbnail, of 255
TIMES_THE_NEIGHBOURS = 2


def find_cuts(frames: Iterable[np.ndarray]) -> list[int]:
    """The positions at which a new shot starts: far more changes there than just before or after.

    A pan or a flash changes several frames in a row, and so is no cut.
    """
    thumbnails = (
        np.asarray(Image.fromarray(pixels).resize(THUMBNAIL, Image.Resampling.BOX), float)
        for pixels in frames
    )
    changes = np.array([0.0, *(np.abs(new - old).mean() for old, new in pairwise(thumbnails))])
    nearby = ndimage.maximum_filter(changes, footprint=[1, 1, 0, 1, 1], mode='constant')
    return np.flatnonzero(
        changes > np.maximum(TIMES_THE_NEIGHBOURS * nearby, LEAST_CHANGE)
    ).tolist()


def split_shots(length: int, cuts: list[int], longest: int) -> list[range]:
    """Each shot in as few windows as fit within ``longest`` frames, all about as long."""
    windows = []
    for start, stop in pairwise([0, *cuts, length]):
        edges = np.linspace(start, stop, math.ceil((stop - start) / longest) + 1).round()
        windows += [range(int(first), int(end)) for first, end in pairwise(edges)]
    return windows
