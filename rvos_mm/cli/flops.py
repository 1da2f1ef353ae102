"""Count the parameters and FLOPs of each part of a model."""

import argparse

from .arguments import positive
from .runner_options import add_config, add_overrides

SENTENCE = 'the person in a red shirt walking to the left'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        '--shape',
        nargs=3,
        type=positive,
        default=[8, 360, 640],
        metavar=('FRAMES', 'HEIGHT', 'WIDTH'),
        help='the frames, height and width of the clip (default: 8 360 640)',
    )
    add_overrides(parser)


def run(args: argparse.Namespace) -> None:
    import torch

    from rvos_mm.analysis.complexity import complexity_by_part
    from rvos_mm.config import load_config
    from rvos_mm.registry import MODELS, build_part

    model = build_part(MODELS, load_config(args.config, dict(args.cfg_options)).model)
    length, height, width = args.shape
    rows = complexity_by_part(model, torch.zeros(length, 3, height, width), SENTENCE)
    print(f'{"part":20}{"parameters":>14}{"trainable":>14}{"GFLOPs":>12}')
    for name, row in rows.items():
        print(f'{name:20}{row.parameters:14,}{row.trainable:14,}{row.flops / 1e9:12.3f}')
    print(
        f'\nThe FLOPs are for {length} frames of {height} x {width}, one sentence and the masks of '
        'all queries.\nThey count matrix products and convolutions, with two for a multiply-add.'
    )
