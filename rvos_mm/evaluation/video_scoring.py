"""DAVIS' protocols on a whole video, for ``DAVISMetric`` and ``rvos-mm score`` alike.

True and predicted masks are read one frame at a time, and only each frame's J and F are kept.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.optimize import linear_sum_assignment

from rvos_mm.annotated_video import Video
from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression, by_annotator
from rvos_mm.masks.frame_masks import FrameMasks, SeparateMasks, Size
from rvos_mm.video.frames import check_size

from .functional import ObjectScores, Region, mean_over_sets

DAVISProtocol = Literal['own-object', 'semi-supervised', 'unsupervised']


@dataclass(frozen=True)
class PredictedSet:
    """What was predicted from one annotator's expressions.

    Attributes:
        answers: For each expression, the ids of the predicted objects that make up its mask.
        read: Given a key frame's position and size, returns its predicted objects.
    """

    annotator: int
    answers: Mapping[Expression, tuple[int, ...]]
    read: Callable[[int, Size], FrameMasks]


@dataclass(frozen=True)
class ScoredObject:
    """The scores of one expression or, where predictions are matched, of one true object.

    Attributes:
        target: 'expression ID' or 'object ID'.
        sentence: Empty for a matched object.
        size: The mean share of the frame that the true mask covers, where it covers any.
    """

    protocol: str
    video: str
    annotator: int
    target: str
    sentence: str
    size: float
    scores: ObjectScores


def sets_by_expression(
    video: Video, read_mask: Callable[[int, int, Size], np.ndarray]
) -> list[PredictedSet]:
    """The sets of a model that gives each expression a mask of its own.

    Args:
        read_mask: Given an expression's position, a key frame's and the frame's size, returns
            the (H, W) bool mask.
    """

    def read(members: list[int], key: int, size: Size) -> SeparateMasks:
        def checked_mask(index: int) -> np.ndarray:
            if (mask := read_mask(index, key, size)).shape != size:
                name = f'The prediction for frame {video.frame_names[key]} of {video.id}'
                check_size(name, mask.shape, video.true_masks.name_of(key), size)
            return mask

        return SeparateMasks(size, members, checked_mask)

    return [
        PredictedSet(
            annotator, {video.expressions[i]: (i,) for i in members}, partial(read, members)
        )
        for annotator, members in by_annotator(video.expressions).items()
    ]


def score_video(
    video: Video, sets: Sequence[PredictedSet], protocols: Sequence[DAVISProtocol]
) -> list[ScoredObject]:
    """Score each set of predictions under each protocol.

    Args:
        protocols: 'own-object' compares each expression's mask with its objects on all frames.
            'semi-supervised' does so without the first and last frame, and takes void for
            background. 'unsupervised' gives each true object the prediction that suits it, one to
            one, so swapped objects cost nothing.
    """
    length = len(video.key_frames)
    if 'semi-supervised' in protocols and length < 3:
        raise DataError(
            'The semi-supervised protocol leaves out the first and the last frame, but video '
            f'{video.id} has only {length}.'
        )
    tallies = [{name: _TALLIES[name](each, length) for name in protocols} for each in sets]
    seen: set[int] = set()
    for key in range(length):
        truths = _read_truths(video, key, protocols)
        seen.update(truths['own-object'].masks.ids)
        for predicted_set, by_protocol in zip(sets, tallies, strict=True):
            predicted = _Regions(predicted_set.read(key, truths['own-object'].masks.size))
            for protocol, tally in by_protocol.items():
                tally.add(key, predicted, truths[protocol])
    video.check_described_objects(sorted(seen))
    return [
        _scored(protocol, video.id, predicted_set.annotator, *result)
        for predicted_set, by_protocol in zip(sets, tallies, strict=True)
        for protocol, tally in by_protocol.items()
        for result in tally.results()
    ]


def summarise_objects(objects: Iterable[ScoredObject]) -> dict[str, float]:
    """DAVIS' table for the objects of one protocol, as the mean over the annotator sets."""
    sets = defaultdict(list)
    for each in objects:
        sets[each.annotator].append(each.scores)
    return mean_over_sets(sets)


def _scored(
    protocol: str, video: str, annotator: int, target: str, sentence: str, frames: np.ndarray
) -> ScoredObject:
    j, f, sizes = frames.T
    size = float(sizes.sum() / max(1, np.count_nonzero(sizes)))
    return ScoredObject(protocol, video, annotator, target, sentence, size, ObjectScores(j, f))


def _compare(predicted: Region, true: Region) -> tuple[float, float, float]:
    """What is kept of a frame: J, F and the share of it that the true mask covers."""
    return *predicted.j_and_f(true), true.area / math.prod(true.frame_size)


class _Regions:
    """One frame's masks, each of which is prepared once however often it is compared."""

    def __init__(self, masks: FrameMasks) -> None:
        self.masks = masks
        self._prepared: dict[tuple[tuple[int, ...], int], Region] = {}

    def of(self, object_ids: tuple[int, ...], void: np.ndarray | None) -> Region:
        if (key := (object_ids, id(void))) not in self._prepared:
            self._prepared[key] = Region.of(self.masks.mask(object_ids), void)
        return self._prepared[key]


def _read_truths(video: Video, key: int, protocols: Sequence[str]) -> dict[str, _Regions]:
    """One frame's true masks under each protocol."""
    own = _Regions(video.true_masks.frame(key))
    truths = dict.fromkeys(_TALLIES, own)
    if 'unsupervised' in protocols and (source := video.unsupervised_masks):
        second = source.frame(key)
        check_size(source.name_of(key), second.size, video.true_masks.name_of(key), own.masks.size)
        truths['unsupervised'] = _Regions(second)
    return truths


class _OwnObjects:
    """Each expression's J and F against the objects that it describes."""

    def __init__(self, predicted_set: PredictedSet, length: int, semi_supervised: bool) -> None:
        self.answers = predicted_set.answers
        self.keys = range(1, length - 1) if semi_supervised else range(length)
        self.leaves_out_void = not semi_supervised
        self.scores = np.zeros((len(self.answers), len(self.keys), 3))

    def add(self, key: int, predicted: _Regions, true: _Regions) -> None:
        if key in self.keys:
            void = true.masks.void if self.leaves_out_void else None
            self.scores[:, self.keys.index(key)] = [
                _compare(predicted.of(answer, void), true.of(expression.object_ids, void))
                for expression, answer in self.answers.items()
            ]

    def results(self) -> Iterator[tuple[str, str, np.ndarray]]:
        for expression, frames in zip(self.answers, self.scores, strict=True):
            yield f'expression {expression.id}', expression.text, frames


class _MatchedObjects:
    """J and F of every predicted object against every true one, to be matched at the end."""

    def __init__(self, predicted_set: PredictedSet, length: int) -> None:
        self.length = length
        self.scores: dict[tuple[int, ...], np.ndarray] = {}  # (N, K, 3); under (), of no mask

    def add(self, key: int, predicted: _Regions, true: _Regions) -> None:
        if key == 0:  # as in the official tool, the first frame says how many objects there are
            shown = [id_ for id_ in true.masks.ids if true.of((id_,), true.masks.void).area]
            self.true_ids = range(1, max([1, *shown]) + 1)
            self.scores[()] = np.zeros((len(self.true_ids), self.length, 3))
        for id_ in predicted.masks.ids:
            if (id_,) not in self.scores:  # its mask was empty so far
                self.scores[id_,] = self.scores[()].copy()
        void = true.masks.void
        for proposal, scores in self.scores.items():
            region = predicted.of(proposal, void)
            scores[:, key] = [_compare(region, true.of((id_,), void)) for id_ in self.true_ids]

    def results(self) -> Iterator[tuple[str, str, np.ndarray]]:
        empty, *proposals = (self.scores[each] for each in sorted(self.scores))
        missing = [empty] * max(0, len(self.true_ids) - len(proposals))
        pairs = np.stack([*proposals, *missing], axis=1)  # (N, proposals, K, 3)
        j_plus_f = pairs[..., :2].mean(axis=2).sum(axis=2)
        rows, columns = linear_sum_assignment(j_plus_f, maximize=True)
        for row, column in zip(rows, columns, strict=True):
            yield f'object {self.true_ids[row]}', '', pairs[row, column].copy()


_TALLIES: dict[str, Callable[[PredictedSet, int], _OwnObjects | _MatchedObjects]] = {
    'own-object': partial(_OwnObjects, semi_supervised=False),
    'semi-supervised': partial(_OwnObjects, semi_supervised=True),
    'unsupervised': _MatchedObjects,
}
