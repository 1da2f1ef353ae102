"""mAP, precision and IoU on single frames."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from pycocotools import mask as coco_mask

from rvos_mm.evaluation.functional import CandidateOverlaps, a2d_scores, candidate_overlaps
from rvos_mm.registry import METRICS

from .sample_masks import Sample, true_track


@METRICS.register_module()
class A2DMetric(BaseMetric):
    """A2D-Sentences' scores over every expression on every key frame.

    The published mAP counts all queries, so it is reported only if the model kept them
    (``test_cfg.all_queries``).
    """

    default_prefix = 'a2d'

    def process(self, data_batch: Any, data_samples: Sequence[Sample]) -> None:
        for sample in data_samples:
            predictions, overlaps = sample['pred_instances'], []
            for index, expression in enumerate(sample['expressions']):
                for frame, true_mask in enumerate(true_track(sample, expression)):
                    frame_name = sample['frame_names'][frame]
                    overlaps.append(
                        candidate_overlaps(
                            f'v_{sample["video_id"]}_f_{frame_name}_i_{expression.id}',
                            predictions['masks'][index][frame],
                            predictions['scores'][index, frame].numpy(),
                            coco_mask.encode(np.asfortranarray(true_mask)),
                        )
                    )
            # One entry per item, by which mmengine drops the repeats that even out the ranks.
            self.results.append(overlaps)

    def compute_metrics(self, results: list[list[CandidateOverlaps]]) -> dict[str, float]:
        samples = list(chain.from_iterable(results))
        scores = a2d_scores(samples)
        if all(len(sample.scores) == 1 for sample in samples):
            return {k: v for k, v in scores.items() if k != 'mAP' and not k.startswith('AP')}
        return scores
