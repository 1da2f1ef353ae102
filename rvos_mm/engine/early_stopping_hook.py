"""Stopping early on one of our scores."""

from collections.abc import Mapping

from mmengine import hooks
from mmengine.runner import Runner

from rvos_mm.evaluation.score_names import rule_for, score_named
from rvos_mm.registry import HOOKS

from .runner_parts import is_training


@HOOKS.register_module()
class EarlyStoppingHook(hooks.EarlyStoppingHook):
    """mmengine's hook, which finds ``monitor`` and its rule as ``save_best`` does."""

    def _init_rule(self, monitor: str) -> str:
        return rule_for(monitor) or super()._init_rule(monitor)

    def before_run(self, runner: Runner) -> None:
        """mmengine would build the training loop, and so need the training data for a test."""

    def after_val_epoch(self, runner: Runner, metrics: Mapping[str, float]) -> None:
        if is_training(runner):
            score = score_named(self.monitor, metrics, 'monitor')
            super().after_val_epoch(runner, {self.monitor: score})
