"""The objects on one frame, true or predicted. A mask is made only when it is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Protocol

import numpy as np

Size = tuple[int, int]


class FrameMasks(Protocol):
    @property
    def size(self) -> Size:
        """Height and width."""

    @property
    def ids(self) -> Sequence[int]:
        """The objects' ids. Those that the frame does not show may be left out."""

    @property
    def void(self) -> np.ndarray | None:
        """(H, W) bool, True on unlabelled pixels; None if there are none."""

    def mask(self, object_ids: Sequence[int]) -> np.ndarray:
        """(H, W) bool: the union of some objects."""


@dataclass(frozen=True)
class LabelMap:
    """``labels`` (H, W) holds each pixel's object id, 0 for the background, or ``void_label``.

    ``values`` are the distinct labels, ascending.
    """

    labels: np.ndarray
    values: Sequence[int]
    void_label: int | None = None

    @classmethod
    def of(cls, labels: np.ndarray) -> 'LabelMap':
        return cls(labels, distinct_values(labels))

    @property
    def size(self) -> Size:
        height, width = self.labels.shape
        return height, width

    @property
    def ids(self) -> list[int]:
        return [value for value in self.values if value not in (0, self.void_label)]

    @cached_property
    def void(self) -> np.ndarray | None:
        return self.labels == self.void_label if self.void_label in self.values else None

    def mask(self, object_ids: Sequence[int]) -> np.ndarray:
        return _union(self, object_ids, lambda id_: self.labels == id_)


@dataclass(frozen=True)
class SeparateMasks:
    """Objects that are stored one by one, and may overlap. ``read`` gives one's (H, W) bool."""

    size: Size
    ids: Sequence[int]
    read: Callable[[int], np.ndarray]
    void = None

    def mask(self, object_ids: Sequence[int]) -> np.ndarray:
        return _union(self, object_ids, self.read)


def distinct_values(pixels: np.ndarray) -> list[int]:
    """Faster than ``np.unique`` on masks, in which most groups of 8 bytes repeat the one before."""
    flat = pixels.ravel()
    whole = len(flat) - len(flat) % 8
    words = flat[:whole].view(np.uint64)
    fresh = np.concatenate([words[:1], words[1:][words[1:] != words[:-1]]]).view(flat.dtype)
    flat = np.concatenate([fresh, flat[whole:]])
    return np.unique(np.concatenate([flat[:1], flat[1:][flat[1:] != flat[:-1]]])).tolist()


def _union(
    frame: FrameMasks, object_ids: Sequence[int], read: Callable[[int], np.ndarray]
) -> np.ndarray:
    shown = [id_ for id_ in object_ids if id_ in frame.ids]
    return reduce(np.logical_or, map(read, shown)) if shown else np.zeros(frame.size, dtype=bool)
