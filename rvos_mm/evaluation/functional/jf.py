"""DAVIS's region similarity J and contour accuracy F of one frame (Perazzi et al., CVPR 2016)."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np


@dataclass(frozen=True)
class Region:
    """A mask in the form in which it is compared with others: cut to its box, with its boundary.

    Attributes:
        frame_size: Height and width of the whole mask.
        top, left: Where ``pixels`` lie in it.
        boundary: Sorted flat positions in the frame, whose rows are :func:`_row_length` apart.
    """

    frame_size: tuple[int, ...]
    top: int
    left: int
    pixels: np.ndarray
    area: int
    boundary: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, void: np.ndarray | None = None) -> 'Region':
        """From an (H, W) bool mask, leaving out the ``void`` pixels."""
        if void is not None:
            mask = mask & ~void
        if not len(rows := np.flatnonzero(mask.any(axis=1))):
            return cls(mask.shape, 0, 0, np.zeros((0, 0), dtype=bool), 0, rows)
        # Every boundary pixel lies within one pixel of the box.
        band = mask[(top := max(int(rows[0]) - 1, 0)) : rows[-1] + 2]
        columns = np.flatnonzero(band.any(axis=0))
        pixels = band[:, (left := max(int(columns[0]) - 1, 0)) : columns[-1] + 2].copy()
        row_length = _row_length(mask.shape)
        boundary = _boundary(pixels, row_length) + (top * row_length + left)
        return cls(mask.shape, top, left, pixels, int(np.count_nonzero(pixels)), boundary)

    def j_and_f(self, true: 'Region') -> tuple[float, float]:
        if not (self.area or true.area):
            return 1.0, 1.0
        shared = np.count_nonzero(self._within_box_of(true) & true._within_box_of(self))
        j = float(shared / (self.area + true.area - shared))
        if not (len(self.boundary) and len(true.boundary)):
            return j, float(len(self.boundary) == len(true.boundary))
        reach = _radius(self.frame_size), _row_length(self.frame_size)
        if not (precision := _share_within(self.boundary, true.boundary, *reach)):
            return j, 0.0
        recall = _share_within(true.boundary, self.boundary, *reach)
        return j, 2 * precision * recall / (precision + recall)

    def _within_box_of(self, other: 'Region') -> np.ndarray:
        top, left = other.top - self.top, other.left - self.left
        bottom, right = top + other.pixels.shape[0], left + other.pixels.shape[1]
        return self.pixels[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]


def j_and_f(
    predicted: np.ndarray, true: np.ndarray, void: np.ndarray | None = None
) -> tuple[float, float]:
    """Compare two (H, W) bool masks, leaving out the ``void`` pixels."""
    return Region.of(predicted, void).j_and_f(Region.of(true, void))


def _radius(frame_size: tuple[int, ...]) -> int:
    return math.ceil(0.008 * math.hypot(*frame_size))


def _row_length(frame_size: tuple[int, ...]) -> int:
    """The width with a margin, so that no disc wraps into another row."""
    return frame_size[1] + _radius(frame_size)


def _boundary(mask: np.ndarray, frame_row_length: int) -> np.ndarray:
    """Sorted flat positions of the pixels unlike their right, lower or lower-right neighbour."""
    height, width = mask.shape
    row_length = width + 1
    # With the last row and column repeated, each neighbour is one shift of the flat array.
    padded = np.zeros((height + 2, row_length), dtype=bool)
    padded[:height, :width], padded[:height, width] = mask, mask[:, -1]
    padded[height] = padded[height - 1]
    flat, size = padded.ravel(), height * row_length
    boundary = flat[:size] != flat[1 : size + 1]
    for shift in (row_length, row_length + 1):
        boundary |= flat[:size] != flat[shift : size + shift]
    boundary.reshape(height, row_length)[:, width:] = False
    positions = np.flatnonzero(boundary)
    return positions + positions // row_length * (frame_row_length - row_length)


def _share_within(points: np.ndarray, others: np.ndarray, radius: int, row_length: int) -> float:
    """The share of ``points`` that have one of the ``others`` in their disc.

    Each row of the disc is a range of flat positions, which a binary search tests. That is the
    official dilation's answer, at the cost of the boundary's length instead of the frame's area.
    """
    others = np.append(others, np.iinfo(others.dtype).max)
    unmatched = points
    for rows, reaches in _disc(radius):
        starts = unmatched + (rows * row_length - reaches)
        nearest = others[others.searchsorted(starts)]
        unmatched = unmatched[(nearest > starts + 2 * reaches).all(axis=0)]
    return 1 - len(unmatched) / len(points)


@cache
def _disc(radius: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """A disc's rows (n, 1) with their half widths, in passes; the first settle most points."""
    sparse = sorted({-radius * 3 // 4, radius * 3 // 4} - {0})
    rest = [row for row in range(-radius, radius + 1) if row not in (0, *sparse)]
    rows = [np.array(each, dtype=int)[:, None] for each in ([0], sparse, rest)]
    return [(each, np.sqrt(radius**2 - each**2).astype(int)) for each in rows]
