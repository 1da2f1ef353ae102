"""Saving a test run's predictions."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import mmengine

from rvos_mm.errors import check_choice
from rvos_mm.files import check_absent, whole_or_absent
from rvos_mm.registry import METRICS

from .base import Sample, SampleMetric


@METRICS.register_module()
class DumpPredictions(SampleMetric):
    """Write a record for each expression of each item to a new ``.json`` or ``.pkl`` file.

    ``scores`` and ``masks`` (COCO RLE) are indexed by key frame, then by candidate.
    """

    default_prefix = 'dump'

    def __init__(self, out_file_path: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.path = Path(out_file_path)
        check_choice(f'The suffix of {self.path}', self.path.suffix, ('.json', '.pkl'))
        check_absent(self.path)

    def reduce_sample(self, sample: Sample) -> list[dict[str, Any]]:
        video, predictions = sample['video'], sample['pred_instances']
        return [
            dict(
                video_id=video.id,
                expression_id=expression.id,
                text=expression.text,
                frame_names=list(video.frame_names),
                scores=predictions['scores'][index].tolist(),
                masks=predictions['masks'][index],
                caveats=sample.get('caveats', []),
            )
            for index, expression in enumerate(video.expressions)
        ]

    def summarise(self, reduced: Sequence[list[dict[str, Any]]]) -> dict[str, float]:
        with whole_or_absent(self.path, replace=False) as partial:
            mmengine.dump(list(chain.from_iterable(reduced)), partial, self.path.suffix[1:])
        return {}
