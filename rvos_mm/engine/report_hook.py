"""Collecting what a test run's report shows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dist import gather_object
from mmengine.hooks import Hook
from mmengine.runner import Runner

from rvos_mm.evaluation.functional import j_and_f
from rvos_mm.files import check_absent, whole_or_absent
from rvos_mm.registry import HOOKS
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization import draw_key_frame
from rvos_mm.visualization.report import Case, render_report

Key = tuple[str, str, str]


@HOOKS.register_module()
class ReportHook(Hook):
    """Write the new HTML file ``out_file`` after testing, with the ``num_worst`` samples."""

    def __init__(self, out_file: str, num_worst: int = 24) -> None:
        self.path = Path(out_file)
        check_absent(self.path)
        self.num_worst = num_worst
        # By key, so that the repeats that even out the ranks count once.
        self.ious: dict[Key, float] = {}
        self.worst: dict[Key, Case] = {}

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[RVOSDataSample]
    ) -> None:
        for sample in outputs:
            self._add(sample)

    def after_test_epoch(self, runner: Runner, metrics: Mapping[str, float]) -> None:
        if (ranks := gather_object((self.ious, self.worst))) is None:
            return
        for ious, worst in ranks:
            self.ious |= ious
            self._keep_worst(worst)
        dataset = runner.cfg.test_dataloader.dataset
        facts = dict(
            config=Path(runner.cfg.filename or 'given in Python').name,
            checkpoint=Path(runner.cfg.get('load_from') or 'as trained').name,
            data=f'{dataset.type} {dataset.get("split", "")}',
        )
        page = render_report(facts, metrics, list(self.ious.values()), list(self.worst.values()))
        with whole_or_absent(self.path, replace=False) as partial:
            partial.write_text(page, encoding='utf-8')
        runner.logger.info(f'Wrote the report {self.path}')

    def _add(self, sample: RVOSDataSample) -> None:
        for index, ious in enumerate(_ious(sample)):
            expression, at = sample.expressions[index], int(ious.argmin())
            key = sample.video_id, sample.frame_names[0], expression.id
            self.ious[key] = iou = float(ious.mean())
            if sum(case.iou < iou for case in self.worst.values()) < self.num_worst:
                (picture,) = draw_key_frame(sample, at, [index], captions=False)
                place = f'{sample.video_id}, frame {sample.frame_names[at]}'
                self._keep_worst({key: Case(iou, place, expression.text, picture)})

    def _keep_worst(self, cases: dict[Key, Case]) -> None:
        ranked = sorted((self.worst | cases).items(), key=lambda item: (item[1].iou, item[0]))
        self.worst = dict(ranked[: self.num_worst])


def _ious(sample: RVOSDataSample) -> np.ndarray:
    """(E, K) each expression's IoU with its own objects."""
    tracks = [sample.predicted_masks(index) for index in range(len(sample.expressions))]
    ious = np.empty((len(tracks), len(sample.key_frames)))
    for key in range(len(sample.key_frames)):
        truth = sample.video.true_masks.frame(key)
        for index, (track, expression) in enumerate(zip(tracks, sample.expressions, strict=True)):
            ious[index, key], _ = j_and_f(track[key], truth.mask(expression.object_ids), truth.void)
    return ious
