"""The options that training and testing share, which are mmdet's."""

import argparse
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or the name of a shipped config')


def add_runner_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--work-dir', help='the folder for logs and checkpoints (default: work_dirs/CONFIG)'
    )
    add_overrides(parser)
    parser.add_argument('--launcher', choices=['none', 'pytorch', 'slurm', 'mpi'], default='none')
    parser.add_argument('--local-rank', '--local_rank', type=int, default=0, help=argparse.SUPPRESS)


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--cfg-options',
        nargs='+',
        action='extend',
        default=[],
        type=_override,
        metavar='KEY=VALUE',
        help='overrides of the config, such as train_cfg.max_epochs=2 or key="[a,b]"',
    )


def _override(text: str) -> tuple[str, Any]:
    from mmengine.config import DictAction

    key, equals, value = text.partition('=')
    if not equals:
        raise argparse.ArgumentTypeError(f'{text!r} is not of the form KEY=VALUE')
    return key, DictAction._parse_iterable(value)


def read_config(
    args: argparse.Namespace, stages: Sequence[str] = ('train', 'val', 'test')
) -> 'Config':
    """The config of a command that runs these ``stages``, with its options applied."""
    from rvos_mm.config import default_work_dir, load_config

    os.environ.setdefault('LOCAL_RANK', str(args.local_rank))
    overrides = {'launcher': args.launcher, **dict(args.cfg_options)}
    config = load_config(args.config, overrides, stages)
    config.work_dir = args.work_dir or config.get('work_dir') or default_work_dir(config)
    return config


def build_runner(config: 'Config') -> 'Runner':
    from rvos_mm.registry import RUNNERS

    config.setdefault('runner_type', 'rvos_mm.RVOSRunner')
    return RUNNERS.build(config)
