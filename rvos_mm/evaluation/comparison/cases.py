"""The samples on which one model beats another most, and the frame that shows it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rvos_mm.evaluation.functional import j_and_f
from rvos_mm.evaluation.saved import open_predictions
from rvos_mm.evaluation.saved.report import Report, Row, quality
from rvos_mm.evaluation.saved.scoring import predicted_sets
from rvos_mm.readers import Benchmark
from rvos_mm.readers.single_frames import image_id

from .runs import sample_name

MOST_PER_VIDEO = 2  # annotators describe the same object, and one failure should not fill the page


class Lead(NamedTuple):
    """One sample's ``row`` in the winner's run, and its score in the loser's."""

    row: Row
    losing_score: float

    @property
    def margin(self) -> float:
        return quality(self.row) - self.losing_score


class Scene(NamedTuple):
    """A frame (H, W, 3) with its true mask and each model's, (H, W) bool."""

    frame_name: str
    pixels: np.ndarray
    true: np.ndarray
    predicted: list[np.ndarray]


def largest_leads(winner: Report, loser: Report, count: int) -> list[Lead]:
    losing = {sample_name(row): quality(row) for row in loser.expression_rows}
    rows = [row for row in winner.expression_rows if sample_name(row) in losing]
    leads: list[Lead] = []
    for lead in sorted(
        (Lead(row, losing[sample_name(row)]) for row in rows), key=lambda e: -e.margin
    ):
        if lead.margin <= 0 or len(leads) == count:
            break
        if sum(each.row['video'] == lead.row['video'] for each in leads) < MOST_PER_VIDEO:
            leads.append(lead)
    return leads


class Scenes:
    """Reads the frames and masks behind the rows of two runs, given the runs' predictions."""

    def __init__(self, benchmark: Benchmark, paths: Sequence[Path]) -> None:
        self.benchmark = benchmark
        self.runs = [open_predictions(path, benchmark.split_ids) for path in paths]

    def of(self, row: Row, winner: int) -> Scene:
        """The key frame on which the run at the position ``winner`` leads most."""
        id_ = row['target'].removeprefix('expression ')
        video = next(  # a benchmark of single frames has a record for each frame
            each
            for each in self.benchmark.find(row['video'])
            if row.get('sample') in (None, image_id(each.id, each.frame_names[0], id_))
        )
        (expression,) = (each for each in video.expressions if each.id == id_)
        sets = [
            each
            for run in self.runs
            for each in predicted_sets(video, run.tracks(video), bool(run.label_sets))
            if expression in each.answers
        ]

        def masks(key: int) -> tuple[np.ndarray, list[np.ndarray]]:
            truth = video.true_masks.frame(key)
            predicted = [each.read(key, truth.size).mask(each.answers[expression]) for each in sets]
            return truth.mask(expression.object_ids), predicted

        def margin(key: int) -> float:
            true, predicted = masks(key)
            return sum(j_and_f(predicted[winner], true)) - sum(j_and_f(predicted[1 - winner], true))

        key = max(range(len(video.key_frames)), key=margin)
        assert video.frames is not None
        (pixels,) = video.frames.read([video.key_frames[key]])
        return Scene(video.frame_names[key], pixels, *masks(key))
