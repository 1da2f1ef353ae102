"""From a benchmark and saved predictions to a report, on all cores."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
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
from rvos_mm.readers import BENCHMARKS, Benchmark, Video
from rvos_mm.readers.single_frames import SINGLE_FRAME_PROTOCOLS
from rvos_mm.shipped import SHAPES_MARKER

from .finding import load_predictions
from .predictions import OutlineTrack, Predictions, Track, predicted_labels
from .report import Report, Row

Tracks = Mapping[str, Track]


def score_predictions(
    benchmark: Benchmark, path: Path, protocols: Sequence[str], workers: int | None = None
) -> Report:
    """Score the predictions at ``path`` in ``workers`` processes; by default one for each core."""
    predictions, videos = load_predictions(benchmark, path)
    if benchmark.PROTOCOLS == SINGLE_FRAME_PROTOCOLS:
        overlaps, rows = _run(_score_frame, videos, predictions, workers)
        scores = _frame_scores(overlaps, protocols)
    else:
        job = partial(_score_video, protocols=protocols, as_labels=bool(predictions.label_sets))
        objects, rows = _run(job, videos, predictions, workers)
        scores = {
            protocol: summarise_objects(each for each in objects if each.protocol == protocol)
            for protocol in protocols
        }
    if not benchmark.has_sentences:
        rows = [row | dict(sentence='') for row in rows]
    dataset = next(
        (name for name, kind in BENCHMARKS.items() if kind is type(benchmark)),
        type(benchmark).__name__,
    )
    report = Report(
        dataset, benchmark.split, scores, rows, _caveats(benchmark, predictions, videos)
    )
    if 'unsupervised' in protocols:
        masks = videos[0].unsupervised_masks or videos[0].masks
        report.notes['unsupervised_truth'] = str(Path(str(masks)).parent)
    return report


def predicted_sets(video: Video, tracks: Tracks, as_labels: bool) -> list[PredictedSet]:
    """How to read what was predicted from each annotator's expressions."""
    if not as_labels:
        return sets_by_expression(
            video, lambda index, key, size: tracks[video.expressions[index].id].mask(key, size)
        )
    sets = []
    for annotator, members in by_annotator(video.expressions).items():
        answers = {video.expressions[i]: video.expressions[i].object_ids for i in members}
        track = tracks.get('') or tracks[f'anno_{annotator}']
        sets.append(PredictedSet(annotator, answers, partial(predicted_labels, track, video)))
    # The other annotators would be scored on the same predictions.
    return sets[:1] if '' in tracks else sets


def _caveats(benchmark: Benchmark, predictions: Predictions, videos: Sequence[Video]) -> list[str]:
    caveats = [*dict.fromkeys(benchmark.caveats + predictions.caveats)]
    if predictions.label_sets == [''] and len(by_annotator(videos[0].expressions)) > 1:
        caveats.append('one set of predictions for all annotators')
    published = benchmark.published.videos
    if (benchmark.root / SHAPES_MARKER).exists():
        caveats.append('generated shapes')
        published = None
    if len(benchmark.video_ids) != (whole := published or len(benchmark.split_ids)):
        caveats.append(f'{len(benchmark.video_ids)} of {whole} videos')
    return caveats


def _run(
    job: Callable[[Video, Tracks], list[tuple[Any, Row]]],
    videos: Sequence[Video],
    predictions: Predictions,
    workers: int | None,
) -> tuple[list[Any], list[Row]]:
    """What the metrics need of each sample of all videos, and its row."""
    tracks = map(predictions.tracks, videos)
    with ProcessPoolExecutor(workers) as pool:
        try:
            results = pool.map(job, videos, tracks, chunksize=1 + len(videos) // 256)
            samples = [each for result in results for each in result]
        finally:
            pool.shutdown(cancel_futures=True)  # so that an error is reported at once
    return [reduced for reduced, _ in samples], [row for _, row in samples]


def _score_frame(video: Video, tracks: Tracks) -> list[tuple[CandidateOverlaps, Row]]:
    frame_areas = []

    def read_candidates(index: int, key: int, size: Size) -> tuple[list[float], list[Any]]:
        frame_areas.append(size[0] * size[1])
        track = tracks[video.expressions[index].id]
        if isinstance(track, OutlineTrack):
            return track.candidates(key, size)
        return [1.0], [coco_mask.encode(np.asfortranarray(track.mask(key, size)))]

    samples, results = score_key_frames(video, read_candidates), []
    for sample, expression, area in zip(samples, video.expressions, frame_areas, strict=True):
        best = sample.best()
        row = dict(
            sample=best.name,
            score=float(best.scores[0]),
            iou=float(best.ious[0]),
            video=video.id,
            target=f'expression {expression.id}',
            sentence=expression.text,
            size=float(best.true_area / area),
            objects=len(video.legend.ids),
            intersection=int(best.intersections[0]),
            union=int(best.unions[0]),
        )
        results.append((sample, row))
    return results


def _frame_scores(
    samples: Sequence[CandidateOverlaps], protocols: Sequence[str]
) -> dict[str, dict[str, float]]:
    scores = {}
    if 'all-queries' in protocols and any(len(sample.scores) > 1 for sample in samples):
        scores['all-queries'] = a2d_scores(samples)
    return scores | {'best-query': a2d_scores([sample.best() for sample in samples])}


def _score_video(
    video: Video, tracks: Tracks, protocols: Sequence[Any], as_labels: bool
) -> list[tuple[ScoredObject, Row]]:
    results = []
    for each in score_video(video, predicted_sets(video, tracks, as_labels), protocols):
        row = dict(
            protocol=each.protocol,
            video=video.id,
            annotator=each.annotator,
            target=each.target,
            J=float(each.scores.j.mean()),
            F=float(each.scores.f.mean()),
            sentence=each.sentence,
            size=each.size,
            objects=len(video.legend.ids),
            frames=len(each.scores.j),
        )
        results.append((each, row))
    return results
