"""Saving checkpoints without losing an old one, and keeping the best by our scores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmengine import hooks
from mmengine.runner import IterBasedTrainLoop, Runner

from rvos_mm.errors import ConfigError
from rvos_mm.evaluation.score_names import rule_for, score_named
from rvos_mm.registry import HOOKS

from .runner_parts import is_training


@HOOKS.register_module()
class CheckpointHook(hooks.CheckpointHook):
    """mmengine's hook, with two differences.

    It removes a checkpoint only once the next is on the disk, and only from its own folder. And
    ``save_best`` takes any of our scores without a ``rule``, with or without prefix and caveats.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.args:  # mmengine would fail on them only when it first saves
            raise ConfigError(f'CheckpointHook has no setting {", ".join(self.args)}.')

    def _init_rule(self, rules: Sequence[str | None], key_indicators: Sequence[str]) -> None:
        if len(rules) == 1:
            rules = [*rules] * len(key_indicators)
        rules = [rule or rule_for(name) for rule, name in zip(rules, key_indicators, strict=True)]
        try:
            super()._init_rule(rules, key_indicators)
        except ValueError:
            raise ConfigError(
                f'save_best={", ".join(key_indicators)} is not a score that we know, such as mAP '
                'or J&F. For a score of your own, also set rule to greater or less.'
            ) from None

    def before_train(self, runner: Runner) -> None:
        if self.save_best and runner.val_loop is None:
            raise ConfigError('save_best needs validation, but the config has no val_cfg.')
        if self.save_best and self.by_epoch and _validates_by_step(runner):
            raise ConfigError(
                'This run validates by step, so save_best needs '
                'default_hooks.checkpoint.by_epoch=False and an interval in steps.'
            )
        # A run that was copied, or is resumed into a new folder, names the original's best file.
        folder = checkpoint_folder(self, runner)
        for key, path in runner.message_hub.runtime_info.items():
            if key.startswith('best_ckpt'):
                runner.message_hub.runtime_info[key] = str(folder / Path(path).name)
        super().before_train(runner)

    def after_val_epoch(self, runner: Runner, metrics: Mapping[str, float]) -> None:
        if self.save_best and is_training(runner):
            named = set(self.key_indicators) - {'auto'}
            watched = {name: score_named(name, metrics, 'save_best') for name in named}
            super().after_val_epoch(runner, {**metrics, **watched})

    def _save_checkpoint(self, *args: Any) -> None:
        with self._removals_last():
            super()._save_checkpoint(*args)

    def _save_best_checkpoint(self, *args: Any) -> None:
        with self._removals_last():
            super()._save_best_checkpoint(*args)

    @contextmanager
    def _removals_last(self) -> Iterator[None]:
        remove, paths = self.file_backend.remove, list[str]()
        self.file_backend.remove = paths.append
        try:
            yield
        finally:
            self.file_backend.remove = remove
        best = getattr(self, 'best_ckpt_path_dict', {}).values()
        for path in {*paths} - {self.last_ckpt, getattr(self, 'best_ckpt_path', None), *best}:
            remove(path)


def checkpoint_folder(hook: hooks.CheckpointHook, runner: Runner) -> Path:
    """Where a hook will save. With its own ``out_dir``, that is named after the work folder."""
    work_dir = Path(runner.work_dir)
    return (
        work_dir if hook.out_dir in (None, runner.work_dir) else Path(hook.out_dir, work_dir.name)
    )


def _validates_by_step(runner: Runner) -> bool:
    loop = runner.train_loop
    return isinstance(loop, IterBasedTrainLoop) or not getattr(loop, 'validates_by_epoch', True)
