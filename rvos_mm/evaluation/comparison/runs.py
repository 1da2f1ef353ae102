"""Several models' runs on the same samples, and how far apart the models are."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import bootstrap

from rvos_mm.errors import DataError, check_choice
from rvos_mm.evaluation.functional.a2d import PRECISION_THRESHOLDS
from rvos_mm.evaluation.saved.report import Report, Row, quality

HEADLINES = (
    'J&F',
    'J',
    'F',
    'mAP',
    *(f'P@{each}' for each in PRECISION_THRESHOLDS),
    'overall_iou',
    'mean_iou',
)
CONFIDENCE = 0.95
RESAMPLES = 9999


def _above(threshold: float) -> Callable[[Row], tuple[float, float]]:
    return lambda row: (row['iou'] > threshold, 1)


# The metrics that are a sum over the samples divided by another, and what a sample adds to each.
RATIOS: dict[str, Callable[[Row], tuple[float, float]]] = {
    'J&F': lambda row: (quality(row), 1),
    'J': lambda row: (row['J'], 1),
    'F': lambda row: (row['F'], 1),
    'mean_iou': lambda row: (row['iou'], 1),
    'overall_iou': lambda row: (row['intersection'], row['union']),
    **{f'P@{each}': _above(each) for each in PRECISION_THRESHOLDS},
}


class Difference(NamedTuple):
    """One model's mean score minus another's, and its confidence interval if there is one."""

    value: float
    interval: tuple[float, float] | None


class Comparison:
    """Refuses runs that were not scored on the same samples under the same protocol.

    Args:
        models: Each model's runs, such as one for each seed, by the names of their files.
        protocol: By default the runs' own, which must agree.
        ranges: Whether tables show the lowest and highest run, not the standard deviation.
    """

    def __init__(
        self,
        models: Mapping[str, Mapping[str, Report]],
        protocol: str | None = None,
        ranges: bool = False,
    ) -> None:
        self.ranges = ranges
        self.models = {name: list(runs.values()) for name, runs in models.items()}
        runs = [run for each in models.values() for run in each.items()]
        first_name, self.first = runs[0]
        self.protocol = protocol or self.first.protocol
        for name, report in runs:
            self._check_protocol(name, report, first_name, chosen=protocol is not None)
            self._check_samples(name, report, first_name)
        for name, reports in self.models.items():
            if len({frozenset(report.caveats) for report in reports}) > 1:
                raise DataError(
                    f'The runs of {name} have different caveats, so they are not seeds of one '
                    f'model: {[report.caveats for report in reports]}. Give them different names.'
                )
        self.videos = sorted({row['video'] for row in self.first.rows})

    def metrics(self, wanted: Sequence[str] | None = None) -> list[str]:
        """The ``wanted`` metrics, or those that papers show."""
        scored = tuple(self.first.scores[self.protocol])
        for name in wanted or ():
            check_choice('metric', name, scored)
        return list(wanted or (name for name in HEADLINES if name in scored))

    def scores(self, model: str, metric: str) -> np.ndarray:
        """One score for each of the model's runs."""
        return np.array([report.scores[self.protocol][metric] for report in self.models[model]])

    def difference(self, model: str, other: str, metric: str) -> Difference:
        """The interval is a paired bootstrap: both models are scored on the same drawn videos."""
        value = float(self.scores(model, metric).mean() - self.scores(other, metric).mean())
        if metric not in RATIOS or len(self.videos) < 2:
            return Difference(value, None)
        ours, theirs = self._sums(model, metric), self._sums(other, metric)
        low, high = bootstrap(
            [np.arange(len(self.videos))],
            lambda drawn, axis: _score(ours, drawn) - _score(theirs, drawn),
            n_resamples=RESAMPLES,
            batch=100,
            vectorized=True,
            confidence_level=CONFIDENCE,
            method='percentile',
            rng=np.random.default_rng(0),
        ).confidence_interval
        return Difference(value, (float(low), float(high)))

    def _sums(self, model: str, metric: str) -> np.ndarray:
        """(runs x annotator sets, 2, videos): each video's part of the ratio's two sums."""
        places, sums = {video: place for place, video in enumerate(self.videos)}, {}
        for run, report in enumerate(self.models[model]):
            for row in report.rows_under(self.protocol):
                if (group := (run, row.get('annotator'))) not in sums:
                    sums[group] = np.zeros((2, len(places)))
                sums[group][:, places[row['video']]] += RATIOS[metric](row)
        return np.stack(list(sums.values()))

    def _check_protocol(self, name: str, report: Report, first_name: str, chosen: bool) -> None:
        if self.protocol not in report.scores:
            others = ', '.join(report.scores)
            cause = f'{name} was not scored under {self.protocol!r}, only under {others}'
        elif not chosen and report.protocol != self.protocol:
            cause = f'{first_name} follows {self.protocol!r}, but {name} {report.protocol!r}'
        else:
            return
        raise DataError(
            f'{cause}. Choose with --protocol one that all runs have, or score them again.'
        )

    def _check_samples(self, name: str, report: Report, first_name: str) -> None:
        splits = [f'{each.dataset} {each.split}' for each in (self.first, report)]
        if splits[0] != splits[1]:
            raise DataError(f'{first_name} was scored on {splits[0]}, but {name} on {splits[1]}.')
        first, other = (_truths(each.rows_under(self.protocol)) for each in (self.first, report))
        if unshared := sorted(first.keys() ^ other.keys()):
            raise DataError(
                f'{first_name} and {name} cover different samples: {len(first)} and {len(other)}. '
                f'Only {first_name if unshared[0] in first else name} has {unshared[0]}.'
            )
        if changed := [sample for sample in first if not np.allclose(first[sample], other[sample])]:
            raise DataError(
                f'{first_name} and {name} were scored against different true masks or frames, '
                f'as for {changed[0]}. Score both on the same copy of the dataset.'
            )


def sample_name(row: Row) -> str:
    return row.get('sample') or f'{row["video"]}, {row["target"]}, set {row["annotator"]:g}'


def _truths(rows: Sequence[Row]) -> dict[str, tuple[Any, ...]]:
    """What each sample's row says of its true masks."""
    return {sample_name(row): (row['size'], row.get('frames', 1)) for row in rows}


def _score(sums: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The metric on the videos ``drawn`` (..., videos), as the mean over runs and sets."""
    above, below = sums[:, :, drawn].sum(axis=-1).swapaxes(0, 1)
    return np.ma.divide(above, below).mean(axis=0).filled(1)
