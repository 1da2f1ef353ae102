"""J, F and J&F on whole videos."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from rvos_mm.errors import check_choice
from rvos_mm.evaluation.functional import DAVISProtocol, ObjectScores, davis_scores, score_objects
from rvos_mm.registry import METRICS

from .base import SampleMetric
from .sample_masks import Sample, check_has_masks, predicted_track, true_track

ScoresByAnnotator = dict[int, list[ObjectScores]]


@METRICS.register_module()
class DAVISMetric(SampleMetric):
    """DAVIS 2017's scores: the mean over the annotator sets, and each set's J&F.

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
        annotators = {expression.annotator for expression in sample['expressions']}
        return {each: self._score_set(sample, each) for each in annotators}

    def _score_set(self, sample: Sample, annotator: int) -> list[ObjectScores]:
        members = {i: e for i, e in enumerate(sample['expressions']) if e.annotator == annotator}
        predicted = [predicted_track(sample, index) for index in members]
        true = [true_track(sample, expression) for expression in members.values()]
        void = sample['void_masks'].numpy() if 'void_masks' in sample else None
        return score_objects(predicted, true, void, self.protocol)

    def summarise(self, reduced: Sequence[ScoresByAnnotator]) -> dict[str, float]:
        objects: ScoresByAnnotator = defaultdict(list)
        for video in reduced:
            for annotator, scores in video.items():
                objects[annotator] += scores
        sets = {annotator: davis_scores(objects[annotator]) for annotator in sorted(objects)}
        tables = list(sets.values())
        means = {name: sum(table[name] for table in tables) / len(tables) for name in tables[0]}
        return means | {f'J&F_set{annotator}': table['J&F'] for annotator, table in sets.items()}
