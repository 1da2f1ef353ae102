"""J, F and J&F on whole videos."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from rvos_mm.errors import check_choice
from rvos_mm.evaluation.functional import (
    DAVISProtocol,
    ObjectScores,
    first_frame_tracks,
    mean_over_sets,
    score_objects,
)
from rvos_mm.expressions import by_annotator
from rvos_mm.masks.sources import Objects
from rvos_mm.registry import METRICS

from .base import SampleMetric
from .sample_masks import Sample, check_has_masks, predicted_track, true_objects

ScoresByAnnotator = dict[int, list[ObjectScores]]


@METRICS.register_module()
class DAVISMetric(SampleMetric):
    """DAVIS' scores, which all video benchmarks use, as means over the annotator sets.

    Args:
        protocol: See :func:`score_objects`. It is also the default prefix of the scores' names.
        **kwargs: See mmengine's ``BaseMetric``.
    """

    def __init__(self, protocol: DAVISProtocol = 'own-object', **kwargs: Any) -> None:
        check_choice('protocol', protocol, get_args(DAVISProtocol))
        super().__init__(**{'prefix': protocol, **kwargs})
        self.protocol = protocol

    def reduce_sample(self, sample: Sample) -> ScoresByAnnotator:
        check_has_masks(sample)
        objects, matched = true_objects(sample), self.protocol == 'unsupervised'
        if matched:
            objects = sample.get('unsupervised') or objects
        scores = {}
        for annotator, members in by_annotator(sample['expressions']).items():
            if matched:
                predicted = [predicted_track(sample, index) for index in members]
                true = first_frame_tracks(objects)
                scores[annotator] = score_objects(predicted, true, objects.void, self.protocol)
            else:  # one expression at a time, because a MeViS video has dozens
                scores[annotator] = [self._score_alone(sample, objects, i) for i in members]
        return scores

    def _score_alone(self, sample: Sample, objects: Objects, index: int) -> ObjectScores:
        true = objects.track(sample['expressions'][index].object_ids)
        predicted = predicted_track(sample, index)
        return score_objects([predicted], [true], objects.void, self.protocol)[0]

    def summarise(self, reduced: Sequence[ScoresByAnnotator]) -> dict[str, float]:
        sets: ScoresByAnnotator = defaultdict(list)
        for video in reduced:
            for annotator, scores in video.items():
                sets[annotator] += scores
        return mean_over_sets(sets)
