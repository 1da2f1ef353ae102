"""The Runner of our configs."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import barrier, is_main_process, master_only
from mmengine.hooks import CheckpointHook
from mmengine.model import is_model_wrapper
from torch import nn

from rvos_mm.checkpoints import load_checkpoint, read_weights_file, stamp_checkpoint
from rvos_mm.checkpoints.loading import Purpose
from rvos_mm.compat.cpu_runner import CPUCapableRunner
from rvos_mm.errors import ConfigError, TrainingError
from rvos_mm.files import whole_or_absent
from rvos_mm.registry import RUNNERS

from .work_dir import check_unused, latest_checkpoint, occupy


@RUNNERS.register_module()
class RVOSRunner(CPUCapableRunner):
    """mmengine's Runner with safe, strict loading, and checkpoints that cannot be overwritten."""

    _load_from: str | None
    _resume: bool
    _has_loaded: bool
    _is_training = False

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        processes, gpus = int(os.environ.get('LOCAL_WORLD_SIZE', 1)), torch.cuda.device_count()
        if self.distributed and 0 < gpus < processes:
            raise ConfigError(
                f'{processes} processes need as many GPUs, but this machine shows {gpus}. '
                'Start fewer, or set CUDA_VISIBLE_DEVICES= to run them on the CPU.'
            )
        super().setup_env(env_cfg)

    def train(self) -> nn.Module:
        self._is_training = True
        if self._resume and self._load_from is None:
            latest = latest_checkpoint(Path(self.work_dir))
            self._load_from, self._resume = (str(latest), True) if latest else (None, False)
        resumed_from = Path(self._load_from) if self._resume and self._load_from else None
        with ExitStack() as locks:
            for folder in self._checkpoint_folders():
                check_unused(folder, resumed_from)
                if is_main_process():
                    locks.enter_context(occupy(folder))
            barrier()
            super().dump_config()
            model = super().train()
        self._is_training, self._has_loaded = False, True
        return model

    def val(self) -> dict[str, Any]:
        self._check_has_weights()
        return super().val()

    def test(self) -> dict[str, Any]:
        self._check_has_weights()
        return super().test()

    def _check_has_weights(self) -> None:
        if self._load_from is None and not self._has_loaded:
            raise ConfigError('There are no weights to evaluate. Set load_from to a checkpoint.')

    def _checkpoint_folders(self) -> set[Path]:
        work_dir = Path(self.work_dir)
        out_dirs = [hook.out_dir for hook in self.hooks if isinstance(hook, CheckpointHook)]
        # A hook with an out_dir of its own saves to a subfolder named after the work folder.
        others = {
            Path(each, work_dir.name) for each in out_dirs if each not in (None, self.work_dir)
        }
        return others or {work_dir}

    def dump_config(self) -> None:
        """Wait for :meth:`train`: a test or a refused run must not replace a run's config."""

    def _init_model_weights(self) -> None:
        # A checkpoint that sets every weight makes downloading the backbone's pointless.
        sets_every_weight = self._load_from and (self._resume or not self.cfg.get('allow_mismatch'))
        if not (self._has_loaded or sets_every_weight):
            super()._init_model_weights()

    def _maybe_compile(self, target: str) -> None:
        self._detector.compile_hot_modules(self.cfg.get('compile'))

    @property
    def _detector(self) -> Any:
        return self.model.module if is_model_wrapper(self.model) else self.model

    def resume(self, filename: str, *args: Any, **kwargs: Any) -> None:
        self._resume, self._load_from = True, filename
        super().resume(filename, *args, **kwargs)

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        purpose: Purpose = (
            'resume' if self._resume else 'fine-tune' if self._is_training else 'test'
        )
        checkpoint = read_weights_file(filename)
        load_checkpoint(self._detector, checkpoint, filename, self.cfg, purpose)
        # mmengine's resume would run this entry as Python. We never write it.
        checkpoint.get('meta', {}).pop('config', None)
        self.call_hook('after_load_checkpoint', checkpoint=checkpoint)
        self._has_loaded = True
        self.logger.info(f'Loaded {filename}')
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        """A file named ``filename`` is always whole, and its weights are finite."""
        for name, weight in self.model.named_parameters():
            if weight.requires_grad and not weight.isfinite().all():
                raise TrainingError(f'{name} is not finite any more, so {filename} is not saved.')
        with whole_or_absent(Path(out_dir, filename)) as partial:
            super().save_checkpoint(out_dir, partial.name, *args, **kwargs)

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        super().call_hook(fn_name, **kwargs)
        if fn_name == 'before_save_checkpoint':
            stamp_checkpoint(kwargs['checkpoint'], self.cfg)
