"""From the J and F of frames to the DAVIS 2017 tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from .jf import j_and_f

DAVISProtocol = Literal['own-object', 'semi-supervised', 'unsupervised']


@dataclass(frozen=True)
class ObjectScores:
    """One object's J and F on each scored frame."""

    j: np.ndarray
    f: np.ndarray


def score_objects(
    predicted: Sequence[np.ndarray],
    true: Sequence[np.ndarray],
    void: np.ndarray | None = None,
    protocol: DAVISProtocol = 'own-object',
) -> list[ObjectScores]:
    """Score each true track of a video. Tracks and ``void`` are (K, H, W) bool.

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


def _score_track(predicted: np.ndarray, true: np.ndarray, void: np.ndarray | None) -> ObjectScores:
    voids = [None] * len(true) if void is None else void
    frames = [j_and_f(*frame) for frame in zip(predicted, true, voids, strict=True)]
    return ObjectScores(*np.transpose(frames))


def _decay(track: np.ndarray) -> float:
    """The first quarter's mean minus the last quarter's."""
    edges = np.round(np.linspace(1, len(track), 5) + 1e-10).astype(int) - 1
    return track[: edges[1] + 1].mean() - track[edges[3] :].mean()
