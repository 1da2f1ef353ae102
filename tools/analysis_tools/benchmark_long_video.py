"""Measure the time and the peak memory of tools/test.py on one video, at several lengths.

The video is generated, with a sentence for each of its moving boxes. The weights are random.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from stand_ins import write_boxes

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_overrides
from rvos_mm.config import load_config
from rvos_mm.errors import ConfigError
from rvos_mm.registry import MODELS, build_part

TEST = Path(__file__).parents[1] / 'test.py'


def measure(config: Path, checkpoint: Path) -> tuple[float, float]:
    """The seconds that a test takes, and its peak GiB, which needs Linux.

    The peak is read from /proc, because getrusage would count this process's memory too.
    """
    start, peak = time.perf_counter(), 0
    command = [sys.executable, str(TEST), str(config), str(checkpoint)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as test:
        while test.poll() is None:
            status = Path(f'/proc/{test.pid}/status').read_text()
            peak = max([peak, *map(int, re.findall(r'VmHWM:\s*(\d+)', status))])
            time.sleep(0.1)
    if test.returncode:
        raise ConfigError('The test failed, with the message above.')
    return time.perf_counter() - start, peak / 2**20


def run(args: argparse.Namespace) -> None:
    config = load_config(args.config, dict(args.cfg_options))
    config.model.test_cfg.update(all_queries=False, window=args.window)
    config.test_evaluator = dict(type='DAVISMetric')
    config.test_dataloader.num_workers = 0  # so that one process holds everything
    pipeline = config.test_dataloader.dataset.pipeline
    torch.manual_seed(0)
    weights = build_part(MODELS, config.model).state_dict()
    for length in args.frames:
        with TemporaryDirectory() as name:
            folder = Path(name)
            write_boxes(folder / 'data', length, args.size, args.objects)
            config.work_dir = str(folder / 'run')
            config.test_dataloader.dataset = dict(
                type='CustomVideosDataset',
                data_root=f'{name}/data',
                test_mode=True,
                pipeline=pipeline,
            )
            config.dump(folder / 'config.py')
            torch.save(weights, folder / 'weights.pth')
            seconds, peak = measure(folder / 'config.py', folder / 'weights.pth')
        print(f'{length} frames: {seconds:.0f} s, peak {peak:.2f} GiB', flush=True)


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('config', nargs='?', default='ftea_tiny_shapes')
    parser.add_argument('--frames', type=int, nargs='+', default=[100, 1000])
    parser.add_argument('--size', type=int, nargs=2, default=[1080, 1920], metavar=('H', 'W'))
    parser.add_argument('--objects', type=int, default=8)
    parser.add_argument('--window', type=int, default=36)
    add_overrides(parser)
    run_command(run, parser.parse_args())
