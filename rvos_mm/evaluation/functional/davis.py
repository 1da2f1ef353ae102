"""From the J and F of frames to the DAVIS 2017 tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from rvos_mm.masks.sources import Objects

from .jf import j_and_f

DAVISProtocol = Literal['own-object', 'semi-supervised', 'unsupervised']


@dataclass(frozen=True)
class ObjectScores:
    """One object's J and F on each scored frame."""

    j: np.ndarray
    f: np.ndarray


def score_objects(
    predicted: Sequence[Any],
    true: Sequence[np.ndarray],
    void: np.ndarray | None = None,
    protocol: DAVISProtocol = 'own-object',
) -> list[ObjectScores]:
    """Score each true track of a video. Tracks and ``void`` are K bool frames (H, W).

    Args:
        protocol: 'own-object' compares the i-th prediction with the i-th true track on all frames.
            'semi-supervised' does so without the first and last frame, and takes void for
            background. 'unsupervised' gives each true track the prediction that suits it, one to
            one, so swapped objects cost nothing.
    """
    if protocol == 'unsupervised':
        missing = [np.zeros_like(true[0])] * max(0, len(true) - len(predicted))
        pairs = [[_score_track(p, t, void) for p in [*predicted, *missing]] for t in true]
        quality = [[pair.j.mean() + pair.f.mean() for pair in row] for row in pairs]
        rows, columns = linear_sum_assignment(quality, maximize=True)
        return [pairs[row][column] for row, column in zip(rows, columns, strict=True)]
    if protocol == 'semi-supervised':
        return [_score_track(p[1:-1], t[1:-1], None) for p, t in zip(predicted, true, strict=True)]
    return [_score_track(p, t, void) for p, t in zip(predicted, true, strict=True)]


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


def first_frame_tracks(objects: Objects) -> list[np.ndarray]:
    """The true tracks of the unsupervised task: ids from 1 to the largest on the first frame."""
    shown = [id_ for id_, track in zip(objects.ids, objects.masks, strict=True) if track[0].any()]
    return [objects.track([id_]) for id_ in range(1, max(shown, default=1) + 1)]


def _score_track(predicted: np.ndarray, true: np.ndarray, void: np.ndarray | None) -> ObjectScores:
    voids = [None] * len(true) if void is None else void
    frames = [j_and_f(*frame) for frame in zip(predicted, true, voids, strict=True)]
    return ObjectScores(*np.transpose(frames))


def _decay(track: np.ndarray) -> float:
    """The first quarter's mean minus the last quarter's."""
    edges = np.round(np.linspace(1, len(track), 5) + 1e-10).astype(int) - 1
    return track[: edges[1] + 1].mean() - track[edges[3] :].mean()
