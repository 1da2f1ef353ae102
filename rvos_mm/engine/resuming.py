"""Making each setting that changed since a checkpoint take effect, or refusing it by name.

Most settings take effect by themselves, because the Runner is built from the new config. This
module deals with those that the checkpoint's state would override or no longer fit.
"""

import warnings
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from mmengine.hooks import EMAHook
from mmengine.runner import Runner

from rvos_mm.checkpoints import config_changes, describe_changes
from rvos_mm.checkpoints.changes import Change
from rvos_mm.checkpoints.own_format import stored_config
from rvos_mm.errors import CheckpointError

from .batch import total_batch
from .runner_parts import hooks_of

Checkpoint = dict[str, Any]

_COMPARED = (
    *('train_cfg', 'train_dataloader', 'optim_wrapper', 'param_scheduler', 'auto_scale_lr'),
    *('randomness', 'default_hooks', 'custom_hooks'),
    *('val_cfg', 'val_dataloader', 'val_evaluator'),
)
# These decide the order of the data, or what the optimizer's state means.
_FIXED = (
    'train_cfg.type',
    'train_cfg.by_epoch',
    'train_dataloader.sampler',
    'optim_wrapper.constructor',
    'optim_wrapper.paramwise_cfg',
    'optim_wrapper.optimizer.type',
    'optim_wrapper.optimizer.amsgrad',
)
_RATE = ('optim_wrapper.optimizer', 'param_scheduler', 'auto_scale_lr')
# A schedule lasts as long as the run, unless it names its own end.
_LENGTH = ('train_cfg.max_epochs', 'train_cfg.max_iters', 'train_cfg.steps_per_epoch')
# After a change of these, the best score so far is no yardstick.
_YARDSTICK = ('*_hooks.*.save_best', '*_hooks.*.rule', 'val_dataloader.dataset', 'val_evaluator')


def record_sizes(runner: Runner) -> None:
    """Keep in each checkpoint what the config alone does not tell."""
    runner.message_hub.update_info_dict(_sizes(runner, runner.cfg))


def drop_functions(checkpoint: Checkpoint) -> None:
    """OneCycleLR keeps a method in its state, which no safe loader opens. It is built anew."""
    if isinstance(states := checkpoint.get('param_schedulers'), list):
        states[:] = [{key: x for key, x in state.items() if not callable(x)} for state in states]


def reconcile(runner: Runner, checkpoint: Checkpoint, source: str) -> None:
    """Bring the training state in ``checkpoint`` into line with the Runner's config, in place."""
    then = stored_config(checkpoint, source) or {}
    changes = [
        change
        for key in _COMPARED
        for change in config_changes(then.get(key), runner.cfg.get(key), key)
    ]
    if refused := list(_unfit_changes(runner, checkpoint, then, changes)):
        raise CheckpointError(
            f'Cannot resume from {source}, because {describe_changes(refused)}. Undo that, for '
            'example by resuming with the config in its work folder. Or start a new run from its '
            f'weights, with --cfg-options load_from={source} and a new --work-dir.'
        )
    if changes:
        runner.logger.info(f'In effect from now on: {describe_changes(changes, len(changes))}.')

    lacks_schedule = runner.param_schedulers and 'param_schedulers' not in checkpoint
    if _among(changes, *_RATE, *_LENGTH) or lacks_schedule:
        _follow_new_schedule(runner, checkpoint)
    if [change for change in _among(changes, *_YARDSTICK) if 'data_root' not in change.key]:
        _forget_best_scores(checkpoint['message_hub'])
    if 'ema_state_dict' in checkpoint and not hooks_of(runner, EMAHook):
        _restore_raw_weights(checkpoint)


def _among(changes: list[Change], *patterns: str) -> list[Change]:
    """The changes of the settings that match a pattern, or of anything inside them."""
    return [
        change
        for change in changes
        if any(fnmatchcase(f'{change.key}.', f'{pattern}.*') for pattern in patterns)
    ]


def _sizes(runner: Runner, config: Mapping[str, Any]) -> dict[str, int]:
    return dict(
        total_batch=total_batch(config, runner.world_size),
        training_items=len(runner.train_dataloader.dataset),
    )


def _unfit_changes(
    runner: Runner, checkpoint: Checkpoint, then: Mapping[str, Any], changes: list[Change]
) -> Iterator[Change]:
    yield from _among(changes, *_FIXED)
    yield from (change for change in _among(changes, 'randomness.seed') if change.now is not None)
    if any(map(_follows_scores, runner.param_schedulers or ())):
        yield from _among(changes, *_RATE)

    # Version 0.1.0 recorded no sizes.
    before = _sizes(runner, then) | checkpoint['message_hub']['runtime_info']
    names = dict(
        total_batch='the total batch (auto_scale_lr, train_dataloader.batch_size, the processes)',
        training_items='the number of items in train_dataloader.dataset',
    )
    for key, now in _sizes(runner, runner.cfg).items():
        if before[key] != now:
            yield Change(names[key], before[key], now)

    # A rate or decay of 0 makes groups of parameters equal, and equal groups are merged.
    groups = checkpoint['optimizer']['param_groups'], runner.optim_wrapper.optimizer.param_groups
    if len(groups[0]) != len(groups[1]):
        yield Change('the number of parameter groups in optim_wrapper', *map(len, groups))


def _follows_scores(scheduler: Any) -> bool:
    """Such a schedule (ReduceOnPlateauLR) cannot be worked out again from the step alone."""
    return getattr(scheduler, 'need_val_args', False)


def _follow_new_schedule(runner: Runner, checkpoint: Checkpoint) -> None:
    """Keep the optimizer's moments, but take the rates that the config gives for this step."""
    schedulers = runner.param_schedulers or []
    if any(map(_follows_scores, schedulers)):  # only the length can have changed
        for scheduler, state in zip(
            schedulers, checkpoint.get('param_schedulers', ()), strict=False
        ):
            state['end'] = scheduler.end
        return
    progress = checkpoint['message_hub']['runtime_info']
    epochs = progress['epoch'] if progress.get('steps_into_epoch') else checkpoint['meta']['epoch']
    with warnings.catch_warnings():
        warnings.filterwarnings('ignore', r'Detected call of `scheduler.step\(\)`')
        for by_epoch in _past_ticks(
            epochs, checkpoint['meta']['iter'], len(runner.train_dataloader)
        ):
            for scheduler in schedulers:
                if scheduler.by_epoch == by_epoch:
                    scheduler.step()
    checkpoint.pop('param_schedulers', None)
    checkpoint['optimizer'].pop('base_param_settings', None)
    present = runner.optim_wrapper.optimizer.state_dict()
    checkpoint['optimizer']['param_groups'] = present['param_groups']


def _past_ticks(epochs: int, steps: int, steps_per_epoch: int) -> Iterator[bool]:
    """The run so far, in order: False for each step, and True for the end of each epoch."""
    for _ in range(epochs):
        yield from [False] * min(steps, steps_per_epoch)
        steps = max(steps - steps_per_epoch, 0)
        yield True
    yield from [False] * steps


def _forget_best_scores(hub: dict[str, Any]) -> None:
    for table in (hub['runtime_info'], hub['resumed_keys']):
        for key in [key for key in table if key.startswith(('best_score', 'best_ckpt'))]:
            del table[key]


def _restore_raw_weights(checkpoint: Checkpoint) -> None:
    """EMAHook saves the averaged weights as the model's, and the trained ones as its own."""
    for key in checkpoint['state_dict']:
        checkpoint['state_dict'][key] = checkpoint['ema_state_dict'][f'module.{key}']
