"""The Runner of our configs."""

import logging
import multiprocessing.util
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import torch
from mmengine.config import Config
from mmengine.dist import barrier, broadcast_object_list, is_main_process, master_only
from mmengine.evaluator import Evaluator
from mmengine.hooks import CheckpointHook
from mmengine.logging import MMLogger
from mmengine.runner import BaseLoop, IterBasedTrainLoop
from torch import nn

from rvos_mm.checkpoints import load_checkpoint, read_weights_file, stamp_checkpoint
from rvos_mm.checkpoints.loading import Purpose
from rvos_mm.compat.cpu_runner import CPUCapableRunner
from rvos_mm.errors import ConfigError, TrainingError, check_choice
from rvos_mm.files import whole_or_absent
from rvos_mm.registry import RUNNERS

from . import log_filter, resuming
from .batch import check_batch
from .checkpoint_hook import checkpoint_folder
from .config_defaults import with_defaults
from .outputs import prepare_outputs
from .runner_parts import detector_of, hooks_of
from .train_loop import WholeBatchTrainLoop
from .work_dir import check_unused, latest_checkpoint, new_log_folder, occupy, save_config

# A process that drew short test videos waits hours for the others. NCCL would allow ten minutes.
DEFAULT_TIMEOUT_SECONDS = 24 * 60 * 60
_ENV_KEYS = ('cudnn_benchmark', 'mp_cfg', 'dist_cfg', 'resource_limit')


@RUNNERS.register_module()
class RVOSRunner(CPUCapableRunner):
    """mmengine's Runner with safe, strict loading, and checkpoints that cannot be overwritten."""

    _load_from: str | None
    _resume: bool
    _has_loaded: bool
    _timestamp: str
    optim_wrapper: Any
    param_schedulers: Any
    is_training = False

    @classmethod
    def from_cfg(cls, cfg: Config | dict[str, Any]) -> Self:
        return super().from_cfg(with_defaults(cfg))

    @property
    def iter(self) -> int:
        """mmengine would build the training loop to answer, and so need the training data."""
        return self._train_loop.iter if isinstance(self._train_loop, BaseLoop) else 0

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        processes, gpus = int(os.environ.get('LOCAL_WORLD_SIZE', 1)), torch.cuda.device_count()
        if self.distributed and 0 < gpus < processes:
            raise ConfigError(
                f'{processes} processes need as many GPUs, but this machine shows {gpus}. '
                'Start fewer, or set CUDA_VISIBLE_DEVICES= to run them on the CPU.'
            )
        for key in env_cfg:
            check_choice('A key of env_cfg', key, _ENV_KEYS)
        dist_cfg = {'timeout': DEFAULT_TIMEOUT_SECONDS, **env_cfg.get('dist_cfg', {})}
        super().setup_env({**env_cfg, 'dist_cfg': dist_cfg})
        name = [new_log_folder(Path(self.work_dir), self.timestamp) if is_main_process() else '']
        broadcast_object_list(name)
        self._timestamp = name[0]
        # Loader workers then share this folder. One that is killed could not remove its own.
        multiprocessing.util.get_temp_dir()

    def build_logger(self, log_level: int | str = 'INFO', **kwargs: Any) -> MMLogger:
        logger = super().build_logger(log_level, **kwargs)
        self._is_verbose = log_level in ('DEBUG', logging.DEBUG)
        if not self._is_verbose:
            logger.addFilter(log_filter.matters)
        return logger

    @master_only
    def dump_config(self) -> None:
        """Only beside the log: a test or a refused run must not replace a run's config."""
        self.cfg.dump(path := Path(self.log_dir, 'config.py'))
        self.logger.info(f'The whole config is in {path}.')

    def build_train_loop(self, loop: BaseLoop | dict[str, Any]) -> BaseLoop:
        loop = super().build_train_loop(loop)
        check_batch(self.cfg, self.world_size, isinstance(loop, WholeBatchTrainLoop))
        return loop

    def build_param_scheduler(self, scheduler: Any) -> Any:
        try:
            schedulers = super().build_param_scheduler(scheduler)
        except ValueError as error:
            raise ConfigError(
                f'param_scheduler cannot be built: {error}. A schedule without an end ends with '
                'the run, so it must begin before that.'
            ) from error
        if isinstance(self.train_loop, IterBasedTrainLoop) and isinstance(schedulers, list):
            for number, each in enumerate(schedulers):
                if each.by_epoch:
                    raise ConfigError(
                        f'param_scheduler.{number} counts epochs, and IterBasedTrainLoop has none. '
                        'Give it by_epoch=False, or use WholeBatchTrainLoop with max_iters.'
                    )
        return schedulers

    def build_evaluator(self, evaluator: Any) -> Evaluator:
        evaluator = super().build_evaluator(evaluator)
        for metric in evaluator.metrics:
            # mmengine would gather in the current folder, which the processes may not share. It
            # removes the folder afterwards, so that must be a new one.
            if metric.collect_device == 'cpu':
                parent = metric.collect_dir or self.work_dir
                metric.collect_dir = str(Path(parent, f'.results_{self.timestamp}'))
        return evaluator

    def train(self) -> nn.Module:
        self._find_latest_checkpoint()
        resumed_from = Path(self._load_from) if self._resume and self._load_from else None
        if resumed_from and self._randomness_cfg.get('seed') is None:
            # The sampler is built before mmengine restores the seed that the run drew.
            seed = read_weights_file(str(self._load_from)).get('meta', {}).get('seed')
            self.set_randomness(**{**self._randomness_cfg, 'seed': seed})
        folders = {checkpoint_folder(hook, self) for hook in hooks_of(self, CheckpointHook)}
        with ExitStack() as locks:
            for folder in folders or {Path(self.work_dir)}:
                check_unused(folder, resumed_from)
                if is_main_process():
                    locks.enter_context(occupy(folder))
            barrier()
            self.is_training = True
            model = super().train()
        self.is_training, self._has_loaded = False, True
        return model

    def val(self) -> dict[str, Any]:
        self._prepare_evaluation()
        return super().val()

    def test(self) -> dict[str, Any]:
        self._prepare_evaluation()
        if self.test_loop is not None:
            prepare_outputs(self)
        return super().test()

    def _prepare_evaluation(self) -> None:
        if not self._has_loaded:
            self._find_latest_checkpoint()
            self._resume = False  # there is no training state to restore
            if self._load_from is None:
                raise ConfigError(
                    'There are no weights to evaluate. Set load_from to a checkpoint.'
                )
        self._maybe_compile('test_step')

    def _find_latest_checkpoint(self) -> None:
        if self._resume and self._load_from is None:
            latest = latest_checkpoint(Path(self.work_dir))
            self._load_from, self._resume = (str(latest), True) if latest else (None, False)

    def _init_model_weights(self) -> None:
        # A checkpoint that sets every weight makes downloading the backbone's pointless.
        may_lack_weights = {'missing', 'misshapen'} & {*(self.cfg.get('allow_mismatch') or ())}
        sets_every_weight = self._load_from and (self._resume or not may_lack_weights)
        if self._has_loaded or sets_every_weight:
            return
        detector = detector_of(self)
        if not self._is_verbose:  # it writes three lines for each tensor past the logger
            detector._dump_init_info = lambda: None
        super()._init_model_weights()
        vars(detector).pop('_dump_init_info', None)

    def _maybe_compile(self, target: str) -> None:
        detector_of(self).compile_hot_modules(self.cfg.get('compile'))

    def resume(self, filename: str, *args: Any, **kwargs: Any) -> None:
        self._resume, self._load_from = True, filename
        if self.train_loop is not None:  # a call before train() finds these two unbuilt
            self.optim_wrapper = self.build_optim_wrapper(self.optim_wrapper)
        if self.param_schedulers is not None:
            self.param_schedulers = self.build_param_scheduler(self.param_schedulers)
        super().resume(filename, *args, **kwargs)

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        purpose: Purpose = 'resume' if self._resume else 'fine-tune' if self.is_training else 'test'
        checkpoint, detector = read_weights_file(filename), detector_of(self)
        load_checkpoint(detector, checkpoint, filename, self.cfg, purpose)
        # Hooks get the weights as they fit this model, whatever the file's layout. As in mmengine,
        # the model then takes what they leave there: EMAHook swaps in the raw weights.
        checkpoint['state_dict'] = detector.state_dict()
        if self._resume:
            resuming.reconcile(self, checkpoint, filename)
            checkpoint['meta'].pop('config', None)  # mmengine would run it. We never write it.
        self.call_hook('after_load_checkpoint', checkpoint=checkpoint)
        detector.load_state_dict(checkpoint['state_dict'])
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
            super().save_checkpoint(str(partial.parent), partial.name, *args, **kwargs)

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        super().call_hook(fn_name, **kwargs)
        if fn_name == 'before_save_checkpoint':
            resuming.drop_functions(kwargs['checkpoint'])
            stamp_checkpoint(kwargs['checkpoint'], self.cfg)
        elif fn_name == 'before_train':  # nothing can refuse the run any more
            resuming.record_sizes(self)
            if is_main_process():
                save_config(self.cfg, Path(self.log_dir))
