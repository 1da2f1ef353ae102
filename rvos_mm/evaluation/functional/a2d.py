"""A2D-Sentences' scores. A sample is one expression on one frame, with exactly one true mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

RLE = dict[str, Any]

# COCO's grids, with the floats that linspace gives them.
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
RECALL_LEVELS = np.linspace(0, 1, 101)
MAX_CANDIDATES = 100
SIZE_CLASSES = {'small': (0, 32**2), 'medium': (32**2, 96**2), 'large': (96**2, np.inf)}
PRECISION_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)


@dataclass(frozen=True)
class CandidateOverlaps:
    """All that the scores need of one sample. Arrays have one entry per candidate.

    ``name`` decides between equal scores in different samples, as an image id does in COCO.
    """

    name: str
    scores: np.ndarray
    areas: np.ndarray
    intersections: np.ndarray
    true_area: int

    @property
    def ious(self) -> np.ndarray:
        return _smoothed_iou(self.intersections, self.unions)

    @property
    def unions(self) -> np.ndarray:
        return self.areas + self.true_area - self.intersections

    def best(self) -> 'CandidateOverlaps':
        """Only the top-scoring candidate; the last one on a tie, as in MTTR."""
        top = np.argsort(self.scores, kind='stable')[-1:]
        return replace(
            self,
            scores=self.scores[top],
            areas=self.areas[top],
            intersections=self.intersections[top],
        )


def candidate_overlaps(
    name: str, masks: Sequence[RLE], scores: np.ndarray, true_mask: RLE
) -> CandidateOverlaps:
    shared = [coco_mask.merge([mask, true_mask], intersect=True) for mask in masks]
    return CandidateOverlaps(name, scores, _areas(masks), _areas(shared), _areas([true_mask])[0])


def a2d_scores(samples: Sequence[CandidateOverlaps]) -> dict[str, float]:
    """AP over all candidates, and precision and IoU of the best one, as fractions.

    The AP of a size class that has no true mask is left out.
    """
    best = [sample.best() for sample in samples]
    ap = _average_precisions(samples)
    scores = {'mAP': ap.mean(), 'AP50': ap[0], 'AP75': ap[5]}
    for size, (low, high) in SIZE_CLASSES.items():
        if any(low <= sample.true_area <= high for sample in samples):
            scores[f'AP_{size}'] = _average_precisions(samples, low, high).mean()
    scores['mAP_best_query_only'] = _average_precisions(best).mean()

    intersections = np.concatenate([sample.intersections for sample in best])
    unions = np.concatenate([sample.unions for sample in best])
    ious = _smoothed_iou(intersections, unions)
    scores |= {f'P@{threshold}': np.mean(ious > threshold) for threshold in PRECISION_THRESHOLDS}
    scores['overall_iou'] = _smoothed_iou(intersections.sum(), unions.sum())
    scores['mean_iou'] = ious.mean()
    return {name: float(score) for name, score in scores.items()}


def _areas(masks: Sequence[RLE]) -> np.ndarray:
    return np.array([coco_mask.area(mask) for mask in masks], dtype=np.int64)


def _smoothed_iou(intersections: np.ndarray, unions: np.ndarray) -> np.ndarray:
    """Two empty masks give 1. Rounding to float32, as in MTTR, decides cases on a threshold."""
    ious = (intersections.astype(np.float32) + 1e-6) / (unions.astype(np.float32) + 1e-6)
    return ious.astype(np.float64)


def _average_precisions(
    samples: Sequence[CandidateOverlaps], min_area: float = 0, max_area: float = np.inf
) -> np.ndarray:
    """COCO's AP at each IoU threshold, for the true masks within a range of areas."""
    scores, hits, counted, num_true = [], [], [], 0
    for sample in sorted(samples, key=lambda sample: sample.name):
        order = np.argsort(-sample.scores, kind='stable')[:MAX_CANDIDATES]
        ious = (sample.intersections / sample.unions.clip(min=1))[order]
        overlapping = ious >= IOU_THRESHOLDS[:, None]
        hit = overlapping & (overlapping.cumsum(axis=1) == 1)  # later ones are duplicates
        # A hit counts by the area of the true mask, a miss by its own.
        areas = np.where(hit, sample.true_area, sample.areas[order])
        scores.append(sample.scores[order])
        hits.append(hit)
        counted.append((min_area <= areas) & (areas <= max_area))
        num_true += min_area <= sample.true_area <= max_area

    ranking = np.argsort(-np.concatenate(scores), kind='stable')
    ranked = zip(np.hstack(hits)[:, ranking], np.hstack(counted)[:, ranking], strict=True)
    return np.array([_area_under_curve(hit[count], num_true) for hit, count in ranked])


def _area_under_curve(hits: np.ndarray, num_true: int) -> float:
    found = hits.cumsum()
    precision = found / np.arange(1, len(hits) + 1)
    envelope = np.maximum.accumulate(np.append(precision, 0)[::-1])[::-1]
    return envelope[np.searchsorted(found / num_true, RECALL_LEVELS)].mean()
