"""What our metrics share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric

Sample = dict[str, Any]  # mmengine gives a data sample to metrics as a dict


class SampleMetric(BaseMetric):
    """Keeps a little of each dataset item, and names the predictions' caveats in every score."""

    @abstractmethod
    def reduce_sample(self, sample: Sample) -> Any:
        """All that :meth:`summarise` needs of one item."""

    @abstractmethod
    def summarise(self, reduced: Sequence[Any]) -> dict[str, float]:
        """The scores of all items."""

    def process(self, data_batch: Any, data_samples: Sequence[Sample]) -> None:
        # One entry per item, by which mmengine drops the repeats that even out the ranks.
        self.results += [
            (each.get('caveats', ()), self.reduce_sample(each)) for each in data_samples
        ]

    def compute_metrics(self, results: list[tuple[Sequence[str], Any]]) -> dict[str, float]:
        caveats, reduced = zip(*results, strict=True)
        label = ', '.join(sorted(set().union(*caveats)))
        scores = self.summarise(reduced)
        return {f'{name} ({label})': x for name, x in scores.items()} if label else scores
