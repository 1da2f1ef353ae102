"""Testing on a split whose masks are not public."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dist import barrier, get_dist_info, is_main_process
from mmengine.runner import TestLoop

from rvos_mm.checkpoints.own_format import config_as_data
from rvos_mm.checkpoints.published import weights_digest
from rvos_mm.errors import ConfigError
from rvos_mm.expressions import Expression
from rvos_mm.files import fingerprint, whole_or_absent
from rvos_mm.registry import LOOPS

from .runner_parts import detector_of, loader_like
from .submission import Submission


def has_masks(dataset: Any) -> bool:
    """Whether a dataset, or each that it wraps, has the true masks of all its videos."""
    if hasattr(dataset, 'datasets'):
        return all(map(has_masks, dataset.datasets))
    return all(video.masks for video in getattr(dataset, 'videos', ()))


@LOOPS.register_module()
class ScoreOrSubmitLoop(TestLoop):
    """Score a split that has masks. For one without, write the server's archive.

    Each video is saved as it is done, in a folder named after the weights and the settings. So a
    second run goes on where the first stopped, and never meets another model's masks.

    Attributes:
        skips_saved_videos: False predicts them again, for other outputs that need every video.
    """

    dataloader: Any
    skips_saved_videos = True

    def run(self) -> dict[str, Any]:
        dataset, model = self.dataloader.dataset, detector_of(self.runner)
        if has_masks(dataset):
            return super().run()
        items = [dataset.get_data_info(index) for index in range(len(dataset))]
        videos = [dataset.videos[item['video_number']] for item in items]
        if len({video.id for video in videos}) < len(videos):
            raise ConfigError('A submission needs num_frames=None and expressions_per_item=None.')
        expressions = [item['expressions'] for item in items]
        settings = self._settings(expressions)
        folder = Path(
            self.runner.work_dir,
            f'submission_{fingerprint(json.dumps(settings, sort_keys=True), 12)}',
        )
        submission = Submission(folder, videos, dataset.BENCHMARK.SUBMISSION_FOLDER)

        unsaved = [index for index, video in enumerate(videos) if not submission.has(video.id)]
        barrier()  # all ranks must see the same list
        self.runner.logger.info(
            f'This split has no masks, so there is no score. {len(videos) - len(unsaved)} of its '
            f'{len(videos)} videos are done already, in {folder}.'
        )
        self._predict(unsaved if self.skips_saved_videos else range(len(videos)), submission)
        barrier()
        caveats = sorted(
            {caveat for each in expressions for caveat in model.predictor.caveats(model, each)}
        )
        result = dict(submission=str(submission.archive), caveats=caveats)
        if is_main_process():
            submission.pack()
            with whole_or_absent(folder / 'about.json') as partial:
                partial.write_text(json.dumps(result | settings, indent=2))
            self.runner.logger.info(f'Wrote and checked {submission.archive} {caveats or ""}')
        return result

    def _settings(self, expressions: Sequence[Sequence[Expression]]) -> dict[str, Any]:
        """All that decides the masks."""
        return config_as_data(
            dict(
                weights=weights_digest(detector_of(self.runner).state_dict().values()),
                items=fingerprint(repr(expressions), 64),
                model=self.runner.cfg.model,
                dataset=self.runner.cfg.test_dataloader.dataset,
                fp16=self.fp16,
            )
        )

    def _predict(self, indices: Sequence[int], submission: Submission) -> None:
        """Run the usual loop, with its hooks, on this rank's share of ``indices``."""
        rank, world_size = get_dist_info()
        usual = self.dataloader, self.evaluator.metrics
        batches = [[index] for index in indices[rank::world_size]]
        self.dataloader = loader_like(self.dataloader, self.dataloader.dataset, batches)
        self.evaluator.metrics = [*self.evaluator.metrics, submission]
        try:
            super().run()
        finally:
            self.dataloader, self.evaluator.metrics = usual
