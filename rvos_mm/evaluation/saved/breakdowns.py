"""Where a model fails: its mean score on each kind of object, video and sentence."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .report import Row, quality

# Each class ends with its number.
SIZES = {'absent': 0, 'up to 1% of the frame': 0.01, '1% to 10%': 0.1, 'over 10%': np.inf}
OBJECT_COUNTS = {'none': 0, '1': 1, '2': 2, '3 or 4': 4, '5 or more': np.inf}
WORD_COUNTS = {'up to 5 words': 5, '6 to 10': 10, '11 to 15': 15, 'over 15': np.inf}

Categories = Mapping[tuple[str, str], Sequence[str]]  # by video and expression id


def break_down(
    rows: Sequence[Row], categories: Categories
) -> dict[str, dict[str, dict[str, float]]]:
    """For each way of dividing the samples, each class's number of ``samples`` and ``score``."""
    classes = defaultdict(list)
    for row in rows:
        for place in _classes_of(row, categories):
            classes[place].append(quality(row))
    breakdowns: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for (_, way, _, name), scores in sorted(classes.items()):
        breakdowns[way][name] = dict(samples=len(scores), score=float(np.mean(scores)))
    return dict(breakdowns)


def _classes_of(row: Row, categories: Categories) -> Iterator[tuple[int, str, int, str]]:
    """Each way of dividing with the row's class, both after their places in the table."""
    yield 0, 'object size', *_class_of(row['size'], SIZES)
    yield 1, 'described objects', *_class_of(row['objects'], OBJECT_COUNTS)
    if row['sentence']:
        yield 2, 'sentence length', *_class_of(len(row['sentence'].split()), WORD_COUNTS)
    for name in categories.get((row['video'], row['target'].removeprefix('expression ')), ()):
        yield 3, 'A2Dre category', 0, name


def _class_of(value: float, ends: Mapping[str, float]) -> tuple[int, str]:
    place = bisect_left(list(ends.values()), value)
    return place, list(ends)[place]
