"""mAP, precision and IoU on single frames."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.evaluation.functional import CandidateOverlaps, a2d_scores, candidate_overlaps
from rvos_mm.readers.single_frames import image_id
from rvos_mm.registry import METRICS

from .base import SampleMetric
from .sample_masks import Sample, check_has_masks, true_track


@METRICS.register_module()
class A2DMetric(SampleMetric):
    """A2D-Sentences' scores over every expression on every key frame.

    The published mAP counts all queries, so it is reported only if the model kept them
    (``test_cfg.all_queries``).
    """

    default_prefix = 'a2d'

    def reduce_sample(self, sample: Sample) -> list[CandidateOverlaps]:
        check_has_masks(sample)
        predictions = sample['pred_instances']
        return [
            candidate_overlaps(
                image_id(sample['video_id'], sample['frame_names'][frame], expression.id),
                predictions['masks'][index][frame],
                predictions['scores'][index, frame].numpy(),
                coco_mask.encode(np.asfortranarray(true_mask)),
            )
            for index, expression in enumerate(sample['expressions'])
            for frame, true_mask in enumerate(true_track(sample, expression))
        ]

    def summarise(self, reduced: Sequence[list[CandidateOverlaps]]) -> dict[str, float]:
        samples = list(chain.from_iterable(reduced))
        scores = a2d_scores(samples)
        if all(len(sample.scores) == 1 for sample in samples):
            return {k: v for k, v in scores.items() if k != 'mAP' and not k.startswith('AP')}
        return scores
