"""DAVIS's region similarity J and contour accuracy F of one frame (Perazzi et al., CVPR 2016)."""

import math
from functools import cache

import numpy as np


def j_and_f(
    predicted: np.ndarray, true: np.ndarray, void: np.ndarray | None = None
) -> tuple[float, float]:
    """Compare two (H, W) bool masks, leaving out the ``void`` pixels."""
    if void is not None:
        predicted, true = predicted & ~void, true & ~void
    union = predicted | true
    if not len(rows := np.flatnonzero(union.any(axis=1))):
        return 1.0, 1.0
    radius = math.ceil(0.008 * math.hypot(*true.shape))

    # Every boundary pixel lies within one pixel of the union's box.
    band = slice(max(rows[0] - 1, 0), rows[-1] + 2)
    columns = np.flatnonzero(union[band].any(axis=0))
    box = band, slice(max(columns[0] - 1, 0), columns[-1] + 2)
    predicted, true = predicted[box], true[box]
    j = np.count_nonzero(predicted & true) / np.count_nonzero(union[box])

    row_length = true.shape[1] + radius  # with a margin, so that no reach wraps into another row
    ours, theirs = _boundary(predicted, row_length), _boundary(true, row_length)
    if not (len(ours) and len(theirs)):
        return j, float(len(ours) == len(theirs))
    precision = _share_within(ours, theirs, radius, row_length)
    recall = _share_within(theirs, ours, radius, row_length)
    return j, 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _boundary(mask: np.ndarray, row_length: int) -> np.ndarray:
    """Sorted flat positions of the pixels unlike their right, lower or lower-right neighbour."""
    height, width = mask.shape
    # With the last row and column repeated, each neighbour is one shift of the flat array.
    padded = np.zeros((height + 2, row_length), dtype=bool)
    padded[:height, :width], padded[:height, width] = mask, mask[:, -1]
    padded[height] = padded[height - 1]
    flat, size = padded.ravel(), height * row_length
    boundary = flat[:size] != flat[1 : size + 1]
    for shift in (row_length, row_length + 1):
        boundary |= flat[:size] != flat[shift : size + shift]
    boundary.reshape(height, row_length)[:, width:] = False
    return np.flatnonzero(boundary)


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
