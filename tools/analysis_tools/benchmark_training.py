"""Time training through the Runner and its loader, at the recipe's total batch, in several ways.

The weights are random, and the video is generated at 720p, so neither data nor a network is needed.
Each way adds to the one before it. The first is the plain implementation, to compare with.
"""

import argparse
import time
from contextlib import nullcontext
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from stand_ins import plain_kernels, random_language_model, write_boxes
from torch.profiler import profile

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides, build_runner
from rvos_mm.config import load_config
from rvos_mm.engine.batch import total_batch

WAYS = 'plain', 'recipe', 'bfloat16', 'one-pass', 'fused-optimizer', 'compiled'
PROFILED_STEPS = 2


def overrides(way: str, config: Config) -> dict[str, Any]:
    if way == 'plain':
        return {'optim_wrapper.type': 'OptimWrapper', 'train_dataloader.batch_size': 1}
    added: dict[str, dict[str, Any]] = {
        'bfloat16': {'optim_wrapper.type': 'AmpOptimWrapper', 'optim_wrapper.dtype': 'bfloat16'},
        'one-pass': {'train_dataloader.batch_size': total_batch(config, 1)},
        'fused-optimizer': {'optim_wrapper.optimizer.fused': True},
        'compiled': {'compile': True},
    }
    so_far = WAYS[: WAYS.index(way) + 1]
    return {key: value for each in so_far for key, value in added.get(each, {}).items()}


class Stopwatch(Hook):
    """Notes when each step ends, and profiles those after the first ``timed`` ones."""

    def __init__(self, timed: int) -> None:
        self.timed = timed
        self.times: list[float] = []
        self.profiler = profile()

    def before_train(self, runner: Runner) -> None:
        self.times.append(time.perf_counter())

    def before_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if runner.iter == self.timed:
            self.profiler.start()

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        if runner.iter < self.timed:
            self.times.append(time.perf_counter())
        elif self.is_last_train_iter(runner):
            self.profiler.stop()


def checkpoint_time(runner: Runner) -> str:
    start, file = time.perf_counter(), Path(runner.log_dir, 'timed.pth')
    runner.save_checkpoint(str(file.parent), file.name)
    seconds, size = time.perf_counter() - start, file.stat().st_size
    file.unlink()
    return f'saving a checkpoint of {size / 1e6:.0f} MB takes {seconds:.1f} s'


def clips_per_second(config: Config, way: str, args: argparse.Namespace) -> float:
    timed = args.warm_up + args.steps
    config = deepcopy(config)
    config.merge_from_dict(overrides(way, config))
    config.train_cfg.update(max_epochs=1, steps_per_epoch=timed + args.profile * PROFILED_STEPS)
    (runner := build_runner(config)).register_hook(watch := Stopwatch(timed))
    with plain_kernels() if way == 'plain' else nullcontext():
        runner.train()

    steps, clips = np.diff(watch.times), total_batch(config, 1)
    rate, rates = clips / steps[args.warm_up :].mean(), clips / steps[args.warm_up :]
    report = (
        f'{way}: {rate:.2f} clips/s (single steps {rates.min():.2f} to {rates.max():.2f}), '
        f'after a warm-up of {steps[: args.warm_up].sum():.0f} s'
    )
    if torch.cuda.is_initialized():
        report += f', peak {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB'
        torch.cuda.reset_peak_memory_stats()
    print(f'{report}; {checkpoint_time(runner)}', flush=True)
    if args.profile:
        order = 'self_device_time_total' if torch.cuda.is_initialized() else 'self_cpu_time_total'
        print(watch.profiler.key_averages().table(sort_by=order, row_limit=15))
    return rate


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config, dict(args.cfg_options))
    with TemporaryDirectory() as folder, random_language_model(config):
        write_boxes(data := Path(folder, 'data'), length=40, size=args.size, objects=2)
        config.train_dataloader.dataset.update(
            type='CustomVideosDataset', data_root=str(data), split='train'
        )
        config.update(work_dir=folder, log_level='ERROR', load_from=None, val_cfg=None)
        config.model.backbone.pretrained = config.default_hooks.checkpoint = None
        rates = {way: clips_per_second(config, way, args) for way in args.ways}
    if plain := rates.pop('plain', None):
        print('Over plain:', ', '.join(f'{way} {rate / plain:.2f}x' for way, rate in rates.items()))


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config', help='a recipe for Ref-YouTube-VOS')
    parser.add_argument('--ways', nargs='+', choices=WAYS, default=WAYS)
    parser.add_argument('--steps', type=int, default=20, help='that are timed')
    parser.add_argument('--warm-up', type=int, default=5, help='steps before those')
    parser.add_argument('--size', type=int, nargs=2, default=[720, 1280], metavar=('H', 'W'))
    parser.add_argument('--profile', action='store_true', help='also list the costliest operations')
    add_overrides(parser)
    run_command(run, parser.parse_args())
