"""DAVIS's region similarity J and contour accuracy F of one frame (Perazzi et al., CVPR 2016)."""

import math

import cv2
import numpy as np


def j_and_f(
    predicted: np.ndarray, true: np.ndarray, void: np.ndarray | None = None
) -> tuple[float, float]:
    """Compare two (H, W) bool masks, leaving out the ``void`` pixels."""
    if void is not None:
        predicted, true = predicted & ~void, true & ~void
    union = predicted | true
    if not union.any():
        return 1.0, 1.0
    radius = math.ceil(0.008 * math.hypot(*true.shape))

    # Every boundary pixel lies within one pixel of the union's box.
    left, top, width, height = cv2.boundingRect(union.astype(np.uint8))
    box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    predicted, true = predicted[box], true[box]
    j = np.count_nonzero(predicted & true) / np.count_nonzero(union[box])
    return j, _contour_accuracy(_boundary(predicted), _boundary(true), radius)


def _boundary(mask: np.ndarray) -> np.ndarray:
    """Pixels that differ from their right, lower or lower-right neighbour, where there is one."""
    boundary = np.zeros(mask.shape, dtype=bool)
    boundary[:, :-1] |= mask[:, :-1] != mask[:, 1:]
    boundary[:-1] |= mask[:-1] != mask[1:]
    boundary[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return boundary


def _contour_accuracy(predicted: np.ndarray, true: np.ndarray, radius: int) -> float:
    if not predicted.any() or not true.any():
        return float(predicted.any() == true.any())
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    disc = (x**2 + y**2 <= radius**2).astype(np.uint8)
    precision = cv2.dilate(true.view(np.uint8), disc)[predicted].mean()
    recall = cv2.dilate(predicted.view(np.uint8), disc)[true].mean()
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0
