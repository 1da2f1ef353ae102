"""From the J and F of frames to the DAVIS 2017 tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap

import numpy as np

from .jf import j_and_f


@dataclass(frozen=True)
class ObjectScores:
    """One object's J and F on each scored frame."""

    j: np.ndarray
    f: np.ndarray


def score_objects(
    predicted: Iterable[Iterable[np.ndarray]], true: Iterable[Iterable[np.ndarray]]
) -> list[ObjectScores]:
    """Compare the i-th predicted track with the i-th true one. A track is K bool masks (H, W)."""
    return [
        ObjectScores(*np.transpose(list(starmap(j_and_f, zip(*tracks, strict=True)))))
        for tracks in zip(predicted, true, strict=True)
    ]


def davis_scores(objects: Sequence[ObjectScores]) -> dict[str, float]:
    """Mean, recall and decay of J and F, each a plain mean over the objects."""
    scores = {}
    for name, tracks in {'J': [o.j for o in objects], 'F': [o.f for o in objects]}.items():
        scores[name] = np.mean([track.mean() for track in tracks])
        scores[f'{name}_recall'] = np.mean([np.mean(track > 0.5) for track in tracks])
        scores[f'{name}_decay'] = np.mean([_decay(track) for track in tracks])
    scores = {'J&F': (scores['J'] + scores['F']) / 2, **scores}
    return {name: float(score) for name, score in scores.items()}


def mean_over_sets(sets: Mapping[int, Sequence[ObjectScores]]) -> dict[str, float]:
    """The mean of the annotator sets' tables and, if there are several, each set's J&F."""
    tables = {annotator: davis_scores(sets[annotator]) for annotator in sorted(sets)}
    names = next(iter(tables.values()))
    means = {name: float(np.mean([table[name] for table in tables.values()])) for name in names}
    each = {f'J&F_set{annotator}': table['J&F'] for annotator, table in tables.items()}
    return means | each if len(each) > 1 else means


def _decay(track: np.ndarray) -> float:
    """The first quarter's mean minus the last quarter's."""
    edges = np.round(np.linspace(1, len(track), 5) + 1e-10).astype(int) - 1
    return track[: edges[1] + 1].mean() - track[edges[3] :].mean()
