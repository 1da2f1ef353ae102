"""J, F and J&F on whole videos."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, get_args

from rvos_mm.errors import ConfigError, check_choice
from rvos_mm.evaluation.video_scoring import (
    DAVISProtocol,
    ScoredObject,
    score_video,
    sets_by_expression,
    summarise_objects,
)
from rvos_mm.masks.tracks import best_track
from rvos_mm.registry import METRICS

from .base import Sample, SampleMetric


@METRICS.register_module()
class DAVISMetric(SampleMetric):
    """DAVIS' scores, which all video benchmarks use, as means over the annotator sets.

    Args:
        protocol: See :func:`score_video`. It is also the default prefix of the scores' names.
        **kwargs: See mmengine's ``BaseMetric``.
    """

    def __init__(self, protocol: DAVISProtocol = 'own-object', **kwargs: Any) -> None:
        check_choice('protocol', protocol, get_args(DAVISProtocol))
        super().__init__(**{'prefix': protocol, **kwargs})
        self.protocol = protocol

    def reduce_sample(self, sample: Sample) -> list[ScoredObject]:
        video, predictions = sample['video'], sample['pred_instances']
        tracks = list(map(best_track, predictions['scores'], predictions['masks']))
        sets = sets_by_expression(video, lambda index, key, _: tracks[index][key])
        return score_video(video, sets, [self.protocol])

    def summarise(self, reduced: Sequence[list[ScoredObject]]) -> dict[str, float]:
        objects = list(chain.from_iterable(reduced))
        distinct = {(each.video, each.annotator, each.target) for each in objects}
        if self.protocol == 'unsupervised' and len(distinct) < len(objects):
            raise ConfigError(
                "The unsupervised protocol matches all of a video's objects at once. Give the "
                'dataset expressions_per_item=None and num_frames=None.'
            )
        return summarise_objects(objects)
