"""Train a model."""

import argparse
from pathlib import Path

from rvos_mm.errors import ConfigError

from .runner_options import add_config, add_runner_options, build_runner, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        '--resume',
        nargs='?',
        const='auto',
        metavar='CHECKPOINT',
        help='continue from a checkpoint; by default the latest in the work folder, if any',
    )
    parser.add_argument('--amp', action='store_true', help='use mixed precision on a GPU')
    parser.add_argument(
        '--auto-scale-lr',
        action='store_true',
        help='scale the learning rate to your batch, instead of accumulating gradients',
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> None:
    config = read_config(args, stages=['train', 'val'])
    if args.amp:
        config.optim_wrapper.type = 'AmpOptimWrapper'
    if args.auto_scale_lr:
        if 'base_batch_size' not in (config.get('auto_scale_lr') or {}):
            raise ConfigError(
                f'--auto-scale-lr needs auto_scale_lr.base_batch_size in {args.config}.'
            )
        config.auto_scale_lr.enable = True
    from rvos_mm.engine.work_dir import latest_checkpoint

    # With nothing to resume yet, the run starts as its config says, load_from included.
    checkpoint = latest_checkpoint(Path(config.work_dir)) if args.resume == 'auto' else args.resume
    if checkpoint:
        config.resume, config.load_from = True, str(checkpoint)
    build_runner(config).train()
