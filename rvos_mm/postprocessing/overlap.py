"""Comparing masks (..., G, G), which are bool or hold the share of each cell that is covered."""

import numpy as np

MOST = 0.5
SPECK = 0.1  # of the area of an object's large masks


def area(masks: np.ndarray) -> np.ndarray:
    return masks.sum(axis=(-2, -1), dtype=np.float32)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """0 where both are empty."""
    return _ratio(area(np.minimum(first, second)), area(np.maximum(first, second)))


def share_within(masks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How much of ``masks`` lies in ``others``; 0 where ``masks`` is empty."""
    return _ratio(area(np.minimum(masks, others)), area(masks))


def coincide(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether most of the smaller mask lies in the larger, so that both may mean one thing."""
    return np.maximum(share_within(first, second), share_within(second, first)) >= MOST


def substantial(masks: np.ndarray) -> np.ndarray:
    """(T,) the frames of (T, G, G) ``masks`` that hold more than a speck of their object."""
    areas = area(masks > MOST)
    large = np.quantile(areas[areas > 0], 0.9) if areas.any() else np.inf
    return areas >= SPECK * large


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-6)
