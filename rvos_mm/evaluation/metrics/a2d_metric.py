"""mAP, precision and IoU on single frames."""

from collections.abc import Sequence
from itertools import chain

from rvos_mm.evaluation.frame_scoring import score_key_frames
from rvos_mm.evaluation.functional import CandidateOverlaps, a2d_scores
from rvos_mm.registry import METRICS

from .base import Sample, SampleMetric


@METRICS.register_module()
class A2DMetric(SampleMetric):
    """A2D-Sentences' scores over every expression on every key frame.

    The published mAP counts all queries, so it is reported only if the model kept them
    (``test_cfg.all_queries``).
    """

    default_prefix = 'a2d'

    def reduce_sample(self, sample: Sample) -> list[CandidateOverlaps]:
        scores, masks = (sample['pred_instances'][name] for name in ('scores', 'masks'))
        return score_key_frames(
            sample['video'], lambda index, key, _: (scores[index, key].numpy(), masks[index][key])
        )

    def summarise(self, reduced: Sequence[list[CandidateOverlaps]]) -> dict[str, float]:
        samples = list(chain.from_iterable(reduced))
        scores = a2d_scores(samples)
        if all(len(sample.scores) == 1 for sample in samples):
            return {k: v for k, v in scores.items() if k != 'mAP' and not k.startswith('AP')}
        return scores
