"""From a benchmark and saved predictions to a report, on all cores."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError
from rvos_mm.evaluation.functional import (
    CandidateOverlaps,
    ObjectScores,
    a2d_scores,
    candidate_overlaps,
    first_frame_tracks,
    mean_over_sets,
    score_objects,
)
from rvos_mm.expressions import by_annotator
from rvos_mm.masks.sources import VOID, Objects, label_ids
from rvos_mm.readers import Benchmark, Video
from rvos_mm.readers.single_frames import SINGLE_FRAME_PROTOCOLS, image_id

from .predictions import Predictions, check_complete, open_predictions

MAX_PROPOSALS = 20  # the official tool's limit
FRAMES_AT_ONCE = 16

Tracks = Mapping[str, Sequence[Any]]  # a video's predictions by track, then by frame


@dataclass
class Report:
    """``scores`` by protocol, the default first, and one of the ``rows`` for each sample."""

    scores: dict[str, dict[str, float]]
    rows: list[dict[str, Any]]
    caveats: list[str] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


def score_predictions(
    benchmark: Benchmark, path: Path, protocols: Sequence[str], workers: int | None = None
) -> Report:
    videos = [video for id_ in benchmark.video_ids for video in benchmark.find_truth(id_)]
    if any(video.masks is None for video in videos):
        raise DataError(f'The split {benchmark.split!r} of {benchmark.root} has no public masks.')
    predictions = open_predictions(path, benchmark.split_ids)
    check_complete(predictions, videos, ignored=benchmark.split_ids - set(benchmark.video_ids))

    if benchmark.PROTOCOLS == SINGLE_FRAME_PROTOCOLS:
        if predictions.label_sets:
            raise DataError(f'{path} should hold VIDEO/EXPRESSION/FRAME.png, not VIDEO/FRAME.png.')
        report = _frame_report(_run(_score_frame, videos, predictions, workers))
    else:
        job = partial(_score_video, protocols=protocols, as_labels=bool(predictions.label_sets))
        report = _video_report(_run(job, videos, predictions, workers), protocols)
    if 'unsupervised' in protocols:
        masks = videos[0].unsupervised_masks or videos[0].masks
        report.notes['unsupervised_truth'] = str(Path(str(masks)).parent)

    report.caveats = [*dict.fromkeys(benchmark.caveats + predictions.caveats)]
    if predictions.label_sets == [''] and len(by_annotator(videos[0].expressions)) > 1:
        report.caveats.append('one set of predictions for all annotators')
    published = benchmark.PUBLISHED.get(benchmark.split)
    whole = (published and published.videos) or len(benchmark.split_ids)
    if len(benchmark.video_ids) != whole:
        report.caveats.append(f'{len(benchmark.video_ids)} of {whole} videos')
    return report


def _run(
    job: Callable[[Video, Tracks], list[Any]],
    videos: Sequence[Video],
    predictions: Predictions,
    workers: int | None,
) -> list[Any]:
    tracks = (
        {
            track: [predictions.entries[key] for key in keys]
            for track, keys in predictions.keys_of(video).items()
        }
        for video in videos
    )
    with ProcessPoolExecutor(workers) as pool:
        try:
            results = pool.map(job, videos, tracks, chunksize=1 + len(videos) // 256)
            return [each for result in results for each in result]
        finally:
            pool.shutdown(cancel_futures=True)  # so that an error is reported at once


def _score_frame(video: Video, tracks: Tracks) -> list[CandidateOverlaps]:
    objects, overlaps = video.read_objects([0]), []
    for expression in video.expressions:
        (true,) = objects.track(expression.object_ids)
        scores, rles = tracks[expression.id][0].candidates(true.shape)
        name = image_id(video.id, video.frame_names[0], expression.id)
        true_rle = coco_mask.encode(np.asfortranarray(true))
        overlaps.append(candidate_overlaps(name, rles, np.array(scores), true_rle))
    return overlaps


def _frame_report(samples: Sequence[CandidateOverlaps]) -> Report:
    best = [sample.best() for sample in samples]
    rows = [dict(sample=each.name, score=each.scores[0], iou=each.ious[0]) for each in best]
    scores = {'all-queries': a2d_scores(samples), 'best-query': a2d_scores(best)}
    if all(len(sample.scores) == 1 for sample in samples):
        del scores['all-queries']
    return Report(scores, rows)


class _Scored(NamedTuple):
    protocol: str
    video: str
    annotator: int
    target: str
    scores: ObjectScores


class _LabelTrack:
    """One object of some label maps, a frame at a time: twenty whole tracks would be large."""

    def __init__(self, labels: np.ndarray, ids: Sequence[int]) -> None:
        self.labels = labels
        self.ids = ids

    def __getitem__(self, frames: slice) -> '_LabelTrack':
        return _LabelTrack(self.labels[frames], self.ids)

    def __iter__(self) -> Iterator[np.ndarray]:
        for labels in self.labels:
            yield labels == self.ids[0] if len(self.ids) == 1 else np.isin(labels, self.ids)


def _score_video(
    video: Video, tracks: Tracks, protocols: Sequence[Any], as_labels: bool
) -> list[_Scored]:
    """Score a long video in pieces, unless a protocol needs all its frames."""
    keys = range(len(video.key_frames))
    step = FRAMES_AT_ONCE if list(protocols) == ['own-object'] else len(keys)
    pieces, seen = [], set()
    for start in keys[::step]:
        objects = video.read_objects(keys[start : start + step])
        seen.update(objects.ids)
        some = {name: track[start : start + step] for name, track in tracks.items()}
        pieces.append(list(_score_piece(video, objects, some, protocols, as_labels)))
    video.check_described_objects(sorted(seen))
    return [
        parts[0]._replace(
            scores=ObjectScores(
                np.hstack([p.scores.j for p in parts]), np.hstack([p.scores.f for p in parts])
            )
        )
        for parts in zip(*pieces, strict=True)
    ]


def _score_piece(
    video: Video, objects: Objects, tracks: Tracks, protocols: Sequence[Any], as_labels: bool
) -> Iterator[_Scored]:
    size = objects.masks.shape[2], objects.masks.shape[3]
    for annotator, members in by_annotator(video.expressions).items():
        expressions = [video.expressions[index] for index in members]
        if as_labels:
            pngs = tracks.get('') or tracks[f'anno_{annotator}']
            labels = _read_labels(pngs, size, {id_ for e in expressions for id_ in e.object_ids})
            own: list[Any] = [_LabelTrack(labels, each.object_ids) for each in expressions]
            proposals: list[Any] = [_LabelTrack(labels, [id_]) for id_ in label_ids(labels)]
        else:
            own = proposals = [[png.mask(size) for png in tracks[each.id]] for each in expressions]
        for protocol in protocols:
            if protocol == 'unsupervised':
                second = video.unsupervised_masks
                truth = second.read(range(len(video.key_frames))) if second else objects
                scores = score_objects(proposals, first_frame_tracks(truth), truth.void, protocol)
                targets = [f'object {number + 1}' for number in range(len(scores))]
            else:
                true = [objects.track(each.object_ids) for each in expressions]
                scores = score_objects(own, true, objects.void, protocol)
                targets = [f'expression {each.id}' for each in expressions]
            for target, each in zip(targets, scores, strict=True):
                yield _Scored(protocol, video.id, annotator, target, each)
        if '' in tracks:
            break  # the other annotators would be scored on the same predictions


def _read_labels(pngs: Sequence[Any], size: tuple[int, int], object_ids: set[int]) -> np.ndarray:
    labels = np.stack([png.labels(size) for png in pngs]).astype(np.uint8, casting='same_kind')
    ids = label_ids(labels)
    if ids == [VOID] and len(object_ids) == 1:  # a 0/255 mask of the only object
        return labels // VOID * min(object_ids)
    if ids and ids[-1] > (limit := max(MAX_PROPOSALS, *object_ids)):
        png = pngs[int((labels == ids[-1]).any(axis=(1, 2)).argmax())]
        raise DataError(
            f'{png} holds the value {ids[-1]}, but should hold object ids up to {limit}.'
        )
    return labels


def _video_report(results: Sequence[_Scored], protocols: Sequence[str]) -> Report:
    sets: dict[str, dict[int, list[ObjectScores]]] = {each: defaultdict(list) for each in protocols}
    rows = []
    for protocol, video, annotator, target, scores in results:
        sets[protocol][annotator].append(scores)
        place = dict(protocol=protocol, video=video, annotator=annotator, target=target)
        rows.append(place | dict(J=scores.j.mean(), F=scores.f.mean()))
    return Report({protocol: mean_over_sets(sets[protocol]) for protocol in protocols}, rows)
