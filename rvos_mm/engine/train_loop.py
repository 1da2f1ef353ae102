"""Training whose steps do not depend on the hardware, or on interruptions."""

import logging
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from math import ceil
from typing import Any

import torch
from mmengine.dataset import DefaultSampler, InfiniteSampler
from mmengine.dist import all_gather_object, broadcast_object_list
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import Tensor

from rvos_mm.errors import ConfigError, TrainingError
from rvos_mm.registry import LOOPS
from rvos_mm.structures import RVOSDataSample

from .batch import recipe_batch, total_batch
from .runner_parts import detector_of, loader_like
from .steps import CyclingSampler, SeededDataset, StepSampler, derived_seed

Batch = dict[str, list[Any]]

_PROGRESS = 'steps_into_epoch'
MAX_OVERFLOWS_IN_A_ROW = 20


@LOOPS.register_module()
class WholeBatchTrainLoop(EpochBasedTrainLoop):
    """Each iteration is one optimizer step on the recipe's total batch.

    That total is ``auto_scale_lr.base_batch_size``. The data loader's ``batch_size`` only says how
    many clips pass through the model at once; their gradients are accumulated.

    Args:
        max_epochs, max_iters: Training ends at whichever comes first. One of them is needed.
        steps_per_epoch: Makes an epoch this many steps, going round the data as often as needed.
            By default an epoch is one pass over the data.
        **kwargs: ``val_begin``, ``val_interval`` and ``dynamic_intervals``, as in mmengine. They
            count epochs, or steps if there is no ``max_epochs``.
    """

    _epoch: int
    _iter: int
    _max_iters: int

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        max_epochs: int | None = None,
        max_iters: int | None = None,
        steps_per_epoch: int | None = None,
        **kwargs: Any,
    ) -> None:
        _check_length(max_epochs=max_epochs, max_iters=max_iters, steps_per_epoch=steps_per_epoch)
        plain = runner.build_dataloader(dataloader, seed=_common_seed(runner))
        if plain.batch_size is None:
            raise ConfigError("A batch_sampler needs train_cfg.type='EpochBasedTrainLoop'.")
        self.clips_per_pass: int = plain.batch_size
        unbuilt = isinstance(runner.optim_wrapper, dict)
        settings = dict(  # a Runner that was put together in Python has no config
            auto_scale_lr=runner.auto_scale_lr,
            optim_wrapper=runner.optim_wrapper if unbuilt else {},
            train_dataloader=dict(batch_size=plain.batch_size),
        )
        total = total_batch(settings, runner.world_size)
        if unbuilt:  # we accumulate, so the optimizer must not
            runner.optim_wrapper = {**runner.optim_wrapper, 'accumulative_counts': 1}

        sampler = plain.sampler
        if isinstance(sampler, InfiniteSampler):  # the epochs follow each other anyway
            sampler = DefaultSampler(sampler.dataset, sampler.shuffle, sampler.seed)
        if steps_per_epoch:
            num_items = steps_per_epoch * total
            sampler = CyclingSampler(sampler, ceil(num_items / runner.world_size))
        else:
            num_items = sum(all_gather_object(len(sampler)))
        self.steps = StepSampler(sampler, num_items, total, plain.drop_last)
        loader = loader_like(plain, SeededDataset(plain.dataset), self.steps)

        self.epoch_limit, self.step_limit = max_epochs, max_iters
        self.validates_by_epoch = max_epochs is not None
        self.overflows_in_a_row = 0
        kwargs.setdefault('val_interval', 1 if self.validates_by_epoch else 1000)
        super().__init__(runner, loader, max_epochs or 0, **kwargs)
        self._plan()

    def _plan(self, steps_into_epoch: int = 0) -> None:
        """Work out from the present step in which step and epoch the run will end."""
        epoch_start, ends = self._iter - steps_into_epoch, []
        if self.epoch_limit is not None:
            ends.append(epoch_start + (self.epoch_limit - self._epoch) * len(self.steps))
        if self.step_limit is not None:
            ends.append(self.step_limit)
        self._max_iters = min(ends)
        self._max_epochs = self._epoch + ceil((self._max_iters - epoch_start) / len(self.steps))

    def run(self) -> torch.nn.Module:
        hub = self.runner.message_hub
        self.steps.seed = _common_seed(self.runner)
        self.steps.skip = hub.get_info(_PROGRESS, 0) if self._iter else 0
        if self.steps.skip:  # an epoch that max_iters cut short was saved as if it were whole
            self._epoch = hub.get_info('epoch', self._epoch)
        self._plan(self.steps.skip)
        self._log_plan()

        self.runner.call_hook('before_train')
        while self._epoch < self._max_epochs and not self.stop_training:
            self.run_epoch()
            if self.validates_by_epoch:
                self._validate_if_due(self._epoch, self._max_epochs)
        self.runner.call_hook('after_train')
        return self.runner.model

    def _log_plan(self) -> None:
        total, processes = self.steps.total, self.runner.world_size
        recipe, share = recipe_batch(self.runner.cfg) or total, ceil(total / processes)
        self.runner.logger.log(
            logging.INFO if total == recipe else logging.WARNING,
            f"The total batch is {total} and the recipe's is {recipe}. Each of {processes} "
            f'processes accumulates {ceil(share / self.clips_per_pass)} passes of up to '
            f'{min(share, self.clips_per_pass)} clips for each step.',
        )
        self.runner.logger.info(
            f'An epoch has {len(self.steps)} steps, and the run ends after step {self._max_iters}.'
        )

    def run_epoch(self) -> None:
        hub, done = self.runner.message_hub, self.steps.skip
        self.steps.epoch = self._epoch
        self.runner.call_hook('before_train_epoch')
        self.runner.model.train()
        batches = iter(self.dataloader)
        while done < len(self.steps) and self._iter < self._max_iters and not self.stop_training:
            hub.update_info(_PROGRESS, done + 1)
            # The log's interval counts this index, which an iteration-based log never restarts.
            self.run_iter(done if self.runner.log_processor.by_epoch else self._iter, next(batches))
            done += 1
            if not self.validates_by_epoch:
                self._validate_if_due(self._iter, self._max_iters)
        if done >= len(self.steps):
            hub.update_info(_PROGRESS, 0)
        self.runner.call_hook('after_train_epoch')
        self._epoch += 1
        self.steps.skip = 0

    def _validate_if_due(self, now: int, last: int) -> None:
        self.val_interval = self.dynamic_intervals[bisect(self.dynamic_milestones, now + 1) - 1]
        is_due = now >= self.val_begin and (now % self.val_interval == 0 or now == last)
        if is_due and self.runner.val_loop is not None:
            self.runner.val_loop.run()
            self.runner.model.train()

    def run_iter(self, idx: int, data_batch: Batch) -> None:
        self.runner.call_hook('before_train_iter', batch_idx=idx, data_batch=data_batch)
        torch.manual_seed(derived_seed(self.steps.seed, self._iter, self.runner.rank, 1))
        losses = self._accumulate(data_batch)
        self.runner.optim_wrapper.step()
        self.runner.optim_wrapper.zero_grad()
        self.runner.call_hook(
            'after_train_iter', batch_idx=idx, data_batch=data_batch, outputs=losses
        )
        self._iter += 1

    def _accumulate(self, batch: Batch) -> dict[str, Tensor]:
        """Add up the gradients of this rank's share of a step, and return its losses."""
        model, optim_wrapper = self.runner.model, self.runner.optim_wrapper
        detector = detector_of(self.runner)
        counts = detector.count_targets(batch['data_samples']).over_processes()
        for sample in batch['data_samples']:
            sample.set_metainfo(dict(batch_counts=counts))

        parts, values = list(self._parts(batch)), []
        for part in parts:
            waits = part is not parts[-1] and hasattr(model, 'no_sync')
            with model.no_sync() if waits else nullcontext():
                with optim_wrapper.optim_context(model):
                    losses = model(**detector.data_preprocessor(part, training=True), mode='loss')
                loss, named = detector.parse_losses(losses)
                optim_wrapper.backward(loss)
            values.append(torch.stack(list(named.values())).detach())
        on_host = torch.stack(values).cpu()
        for part, row in zip(parts, on_host, strict=True):
            if not row.isfinite().all():
                self._skip_or_stop(row, list(named), part['data_samples'])
                return {}
        self.overflows_in_a_row = 0
        return dict(zip(named, on_host.sum(dim=0), strict=True))

    def _parts(self, batch: Batch) -> Iterator[Batch]:
        for start in range(0, len(batch['inputs']), self.clips_per_pass):
            yield {key: items[start : start + self.clips_per_pass] for key, items in batch.items()}

    def _skip_or_stop(
        self, values: Tensor, names: Sequence[str], samples: Sequence[RVOSDataSample]
    ) -> None:
        """Report losses that are not finite. Only a loss scaler keeps them from the weights."""
        bad = [name for name, ok in zip(names, values.isfinite(), strict=True) if not ok]
        clips = '; '.join(
            f'{each.video_id} at frame {each.frame_names[0]} ("{each.expressions[0].text}")'
            for each in samples
        )
        fault = (
            f'Not finite in step {self._iter + 1}: {", ".join(bad[:4])}. The clips were {clips}.'
        )
        scaler = getattr(self.runner.optim_wrapper, 'loss_scaler', None)
        if scaler is None or not scaler.is_enabled():
            raise TrainingError(f'{fault} The saved checkpoints are unharmed.')
        self.overflows_in_a_row += 1
        if self.overflows_in_a_row == MAX_OVERFLOWS_IN_A_ROW:
            raise TrainingError(
                f'{fault} That makes {MAX_OVERFLOWS_IN_A_ROW} steps in a row. If float16 is the '
                'cause, resume with --cfg-options optim_wrapper.dtype=bfloat16.'
            )
        self.runner.logger.warning(f'{fault} The loss scaler skips this step.')


def _common_seed(runner: Runner) -> int:
    broadcast_object_list(seed := [runner.seed])
    return seed[0]


def _check_length(**settings: int | None) -> None:
    if settings['max_epochs'] is None and settings['max_iters'] is None:
        raise ConfigError('train_cfg needs max_epochs or max_iters.')
    for name, value in settings.items():
        if value is not None and not (isinstance(value, int) and value > 0):
            raise ConfigError(f'train_cfg.{name}={value!r} is not a whole number above 0.')
