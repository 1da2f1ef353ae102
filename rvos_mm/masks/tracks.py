"""Predicted masks: what post-processors change, and what the inferencer returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask


@dataclass(frozen=True)
class MaskTrack:
    """Reads like a (T, H, W) bool array, but holds COCO ``rles`` and decodes only what is asked."""

    rles: list[dict[str, Any]] = field(repr=False)
    dtype = np.dtype(bool)
    ndim = 3

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.rles[0]['size']

    def __len__(self) -> int:
        return len(self.rles)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> np.ndarray:
        frames, *within = index if isinstance(index, tuple) else (index,)
        if isinstance(frames, int | np.integer):
            return coco_mask.decode(self.rles[frames]).view(bool)[*within]
        if frames is Ellipsis or frames is None:
            return self[:][index]
        masks = np.array([self[each] for each in np.arange(len(self))[frames]], dtype=bool)
        return masks.reshape(-1, *self.shape[1:])[:, *within]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


def best_track(scores: Any, candidates: Sequence[Sequence[dict[str, Any]]]) -> MaskTrack:
    """The candidate with the best mean of ``scores`` (K, n), from RLEs by frame and candidate."""
    best = int(np.asarray(scores).mean(axis=0).argmax())
    return MaskTrack([rles[best] for rles in candidates])


@dataclass(frozen=True)
class Segmentation:
    """One object in a video of T frames.

    Attributes:
        text: The expression, or the several, that it was asked for by.
        masks: At the video's size.
        frame_scores: (T,) the model's probability that the object is the one meant, and is visible.
        notes: What each post-processor says it did to the masks, as plain data under its name.
    """

    text: str | list[str]
    masks: MaskTrack
    frame_scores: np.ndarray = field(repr=False)
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def score(self) -> float:
        return float(self.frame_scores.mean())

    @property
    def boxes(self) -> np.ndarray:
        """(T, 4) x, y, width and height of each mask; zeros where it is empty."""
        return np.array([coco_mask.toBbox(rle) for rle in self.masks.rles], dtype=int)

    @property
    def label(self) -> str:
        return self.text if isinstance(self.text, str) else ' / '.join(self.text)
