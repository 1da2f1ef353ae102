"""A2D-Sentences' scoring of single frames, for ``A2DMetric`` and ``rvos-mm score`` alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.annotated_video import Video
from rvos_mm.masks.frame_masks import Size
from rvos_mm.readers.single_frames import image_id
from rvos_mm.video.frames import check_size

from .functional import CandidateOverlaps, candidate_overlaps

ReadCandidates = Callable[[int, int, Size], tuple[Sequence[float], Sequence[Any]]]


def score_key_frames(video: Video, read_candidates: ReadCandidates) -> list[CandidateOverlaps]:
    """Compare every expression's candidates with its true mask, on every key frame.

    Args:
        read_candidates: Given an expression's position, a key frame's and the frame's size,
            returns the candidates' scores and their COCO RLEs.
    """
    overlaps = []
    for key, frame_name in enumerate(video.frame_names):
        truth = video.true_masks.frame(key)
        for index, expression in enumerate(video.expressions):
            name = image_id(video.id, frame_name, expression.id)
            scores, rles = read_candidates(index, key, truth.size)
            check_size(name, rles[0]['size'], video.true_masks.name_of(key), truth.size)
            true_rle = coco_mask.encode(np.asfortranarray(truth.mask(expression.object_ids)))
            overlaps.append(candidate_overlaps(name, rles, np.array(scores), true_rle))
    return overlaps
