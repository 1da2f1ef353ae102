"""Checking, before any inference, that a test can write all that it was asked for."""

from mmengine.runner import Runner

from rvos_mm.errors import ConfigError
from rvos_mm.evaluation.metrics import DumpPredictions

from .overlay_hook import OverlayHook
from .report_hook import ReportHook
from .runner_parts import hooks_of
from .submission_loop import ScoreOrSubmitLoop, has_masks


def prepare_outputs(runner: Runner) -> None:
    """On a split without masks this drops the scores, and keeps the outputs that need none."""
    if has_masks(runner.test_dataloader.dataset):
        return

    if hooks_of(runner, ReportHook):
        raise ConfigError(
            '--report ranks the predictions by their scores, but this split has no masks to score '
            'against. To look at them, use --show-dir.'
        )
    evaluator, loop = runner.test_evaluator, runner.test_loop
    evaluator.metrics = [each for each in evaluator.metrics if isinstance(each, DumpPredictions)]
    has_other_outputs = bool(evaluator.metrics) or any(
        hook.out_dir for hook in hooks_of(runner, OverlayHook)
    )
    if isinstance(loop, ScoreOrSubmitLoop):
        loop.skips_saved_videos = not has_other_outputs
    elif not has_other_outputs:
        raise ConfigError(
            'This split has no masks, so it cannot be scored. Save the predictions with --out or '
            '--show-dir, or as an archive with --cfg-options test_cfg.type=ScoreOrSubmitLoop.'
        )
