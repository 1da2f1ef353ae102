"""From a benchmark and saved predictions to a report, on all cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.evaluation.frame_scoring import score_key_frames
from rvos_mm.evaluation.functional import CandidateOverlaps, a2d_scores
from rvos_mm.evaluation.video_scoring import (
    PredictedSet,
    ScoredObject,
    score_video,
    sets_by_expression,
    summarise_objects,
)
from rvos_mm.expressions import by_annotator
from rvos_mm.masks.frame_masks import Size
from rvos_mm.readers import Benchmark, Video
from rvos_mm.readers.single_frames import SINGLE_FRAME_PROTOCOLS

from .finding import load_predictions
from .predictions import OutlineTrack, Predictions, Track, predicted_labels

Tracks = Mapping[str, Track]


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
    predictions, videos = load_predictions(benchmark, path)
    if benchmark.PROTOCOLS == SINGLE_FRAME_PROTOCOLS:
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
    whole = benchmark.published.videos or len(benchmark.split_ids)
    if len(benchmark.video_ids) != whole:
        report.caveats.append(f'{len(benchmark.video_ids)} of {whole} videos')
    return report


def _run(
    job: Callable[[Video, Tracks], list[Any]],
    videos: Sequence[Video],
    predictions: Predictions,
    workers: int | None,
) -> list[Any]:
    tracks = map(predictions.tracks, videos)
    with ProcessPoolExecutor(workers) as pool:
        try:
            results = pool.map(job, videos, tracks, chunksize=1 + len(videos) // 256)
            return [each for result in results for each in result]
        finally:
            pool.shutdown(cancel_futures=True)  # so that an error is reported at once


def _score_frame(video: Video, tracks: Tracks) -> list[CandidateOverlaps]:
    def read_candidates(index: int, key: int, size: Size) -> tuple[list[float], list[Any]]:
        track = tracks[video.expressions[index].id]
        if isinstance(track, OutlineTrack):
            return track.candidates(key, size)
        return [1.0], [coco_mask.encode(np.asfortranarray(track.mask(key, size)))]

    return score_key_frames(video, read_candidates)


def _frame_report(samples: Sequence[CandidateOverlaps]) -> Report:
    best = [sample.best() for sample in samples]
    rows = [dict(sample=each.name, score=each.scores[0], iou=each.ious[0]) for each in best]
    scores = {'all-queries': a2d_scores(samples), 'best-query': a2d_scores(best)}
    if all(len(sample.scores) == 1 for sample in samples):
        del scores['all-queries']
    return Report(scores, rows)


def _score_video(
    video: Video, tracks: Tracks, protocols: Sequence[Any], as_labels: bool
) -> list[ScoredObject]:
    if not as_labels:
        sets = sets_by_expression(
            video, lambda index, key, size: tracks[video.expressions[index].id].mask(key, size)
        )
        return score_video(video, sets, protocols)
    sets = []
    for annotator, members in by_annotator(video.expressions).items():
        expressions = [video.expressions[index] for index in members]
        read = partial(predicted_labels, tracks.get('') or tracks[f'anno_{annotator}'], video)
        sets.append(PredictedSet(annotator, {e: e.object_ids for e in expressions}, read))
    # The other annotators would be scored on the same predictions.
    return score_video(video, sets[:1] if '' in tracks else sets, protocols)


def _video_report(results: Sequence[ScoredObject], protocols: Sequence[str]) -> Report:
    rows = [
        dict(protocol=each.protocol, video=each.video, annotator=each.annotator, target=each.target)
        | dict(J=each.scores.j.mean(), F=each.scores.f.mean())
        for each in results
    ]
    scores = {
        protocol: summarise_objects(each for each in results if each.protocol == protocol)
        for protocol in protocols
    }
    return Report(scores, rows)
