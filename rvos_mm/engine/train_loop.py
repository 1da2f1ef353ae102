"""Training whose steps do not depend on the hardware, or on interruptions."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from mmengine.dist import broadcast_object_list
from mmengine.model import is_model_wrapper
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import Tensor
from torch.utils.data import DataLoader

from rvos_mm.errors import ConfigError, TrainingError
from rvos_mm.registry import LOOPS
from rvos_mm.structures import RVOSDataSample

from .steps import SeededDataset, StepSampler, derived_seed

Batch = dict[str, list[Any]]

_PROGRESS = 'steps_into_epoch'
_WORKER_OPTIONS = ('num_workers', 'persistent_workers', 'pin_memory', 'prefetch_factor')


@LOOPS.register_module()
class WholeBatchTrainLoop(EpochBasedTrainLoop):
    """Each iteration is one optimizer step on the recipe's total batch.

    That total is ``auto_scale_lr.base_batch_size``. The data loader's ``batch_size`` only says how
    many clips pass through the model at once; their gradients are accumulated.
    """

    def __init__(self, runner: Runner, dataloader: dict[str, Any], **kwargs: Any) -> None:
        plain = runner.build_dataloader(dataloader, seed=_common_seed(runner))
        if plain.batch_size is None:
            raise ConfigError("A batch_sampler needs train_cfg.type='EpochBasedTrainLoop'.")
        self.clips_per_pass: int = plain.batch_size
        total = _total_batch(runner, plain.batch_size)
        self.steps = StepSampler(plain.sampler, total, plain.drop_last)
        loader = DataLoader(
            SeededDataset(plain.dataset),
            batch_sampler=self.steps,
            collate_fn=plain.collate_fn,
            worker_init_fn=plain.worker_init_fn,
            **{name: getattr(plain, name) for name in _WORKER_OPTIONS},
        )
        super().__init__(runner, loader, **kwargs)

    def run(self) -> torch.nn.Module:
        total, processes = self.steps.total, self.runner.world_size
        recipe = (self.runner.auto_scale_lr or {}).get('base_batch_size', total)
        self.runner.logger.log(
            logging.INFO if total == recipe else logging.WARNING,
            f"The total batch is {total} and the recipe's is {recipe}. Each of {processes} "
            f'processes accumulates {-(-total // (processes * self.clips_per_pass))} passes of up '
            f'to {self.clips_per_pass} clips for each step.',
        )
        self.steps.seed = _common_seed(self.runner)  # resuming restores it
        return super().run()

    def run_epoch(self) -> None:
        hub = self.runner.message_hub
        self.steps.epoch = self._epoch
        self.steps.skip = hub.get_info(_PROGRESS, 0) if self._iter else 0
        self.runner.call_hook('before_train_epoch')
        self.runner.model.train()
        for index, batch in enumerate(self.dataloader, start=self.steps.skip):
            hub.update_info(_PROGRESS, index + 1)
            self.run_iter(index, batch)
        hub.update_info(_PROGRESS, 0)
        self.runner.call_hook('after_train_epoch')
        self._epoch += 1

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

    def _accumulate(self, batch: Batch) -> dict[str, float]:
        """Add up the gradients of this rank's share of a step, and return its losses."""
        model, optim_wrapper = self.runner.model, self.runner.optim_wrapper
        detector = model.module if is_model_wrapper(model) else model
        counts = detector.count_targets(batch['data_samples'])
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
            self._check_finite(row, list(named), part['data_samples'])
        return dict(zip(named, on_host.sum(dim=0).tolist(), strict=True))

    def _parts(self, batch: Batch) -> Iterator[Batch]:
        for start in range(0, len(batch['inputs']), self.clips_per_pass):
            yield {key: items[start : start + self.clips_per_pass] for key, items in batch.items()}

    def _check_finite(
        self, values: Tensor, names: Sequence[str], samples: Sequence[RVOSDataSample]
    ) -> None:
        if bad := [name for name, ok in zip(names, values.isfinite(), strict=True) if not ok]:
            clips = '; '.join(
                f'{each.video_id} at frame {each.frame_names[0]} ("{each.expressions[0].text}")'
                for each in samples
            )
            raise TrainingError(
                f'Not finite in step {self._iter + 1}: {", ".join(bad[:4])}. '
                f'The clips were {clips}. The saved checkpoints are unharmed.'
            )


def _common_seed(runner: Runner) -> int:
    broadcast_object_list(seed := [runner.seed])
    return seed[0]


def _total_batch(runner: Runner, clips_per_pass: int) -> int:
    """The recipe's, unless mmengine's own ways of changing it are used."""
    at_once, scaling = clips_per_pass * runner.world_size, runner.auto_scale_lr or {}
    # We accumulate, so the optimizer must not.
    if isinstance(runner.optim_wrapper, dict) and 'accumulative_counts' in runner.optim_wrapper:
        runner.optim_wrapper = dict(runner.optim_wrapper)
        return at_once * runner.optim_wrapper.pop('accumulative_counts')
    if scaling.get('enable') or 'base_batch_size' not in scaling:
        return at_once
    return max(scaling['base_batch_size'], runner.world_size)
