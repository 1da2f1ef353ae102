"""Predicted masks: what post-processors change, and what the inferencer returns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from pycocotools import mask as coco_mask

RLE = dict[str, Any]


def encode_masks(masks: Iterable[np.ndarray]) -> list[RLE]:
    """COCO's RLE of each (H, W) mask, in JSON's types. Column-major masks are not copied."""
    rles = (coco_mask.encode(np.asfortranarray(mask, dtype=np.uint8)) for mask in masks)
    return [{**rle, 'counts': rle['counts'].decode()} for rle in rles]


@dataclass(frozen=True)
class MaskTrack:
    """Reads like a (T, H, W) bool array, but holds COCO ``rles`` and decodes only what is asked."""

    rles: list[RLE] = field(repr=False)
    dtype = np.dtype(bool)
    ndim = 3

    @classmethod
    def of(cls, masks: Iterable[np.ndarray]) -> Self:
        """Encode (H, W) bool masks, one after the other."""
        return cls(encode_masks(masks))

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


def best_candidate(scores: Any) -> int:
    """The candidate with the best mean of ``scores`` (K, n)."""
    return int(np.asarray(scores).mean(axis=0).argmax())


def best_track(scores: Any, candidates: Sequence[Sequence[RLE]]) -> MaskTrack:
    """The masks of the :func:`best_candidate`, from RLEs by frame and candidate."""
    best = best_candidate(scores)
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
    def found(self) -> np.ndarray:
        """(T,) bool: the frames whose mask is not empty."""
        return np.array([coco_mask.area(rle) > 0 for rle in self.masks.rles])

    @property
    def boxes(self) -> np.ndarray:
        """(T, 4) x, y, width and height of each mask; zeros where it is empty."""
        return np.array([coco_mask.toBbox(rle) for rle in self.masks.rles], dtype=int)

    def above(self, min_score: float) -> Self:
        """The same object, with an empty mask on each frame whose score is below ``min_score``."""
        (empty,) = encode_masks([np.zeros(self.masks.shape[1:], dtype=bool)])
        frames = zip(self.masks.rles, self.frame_scores, strict=True)
        rles = [rle if score >= min_score else empty for rle, score in frames]
        return replace(self, masks=MaskTrack(rles))

    @property
    def label(self) -> str:
        return self.text if isinstance(self.text, str) else ' / '.join(self.text)
