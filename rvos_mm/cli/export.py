"""Export a model for clips of one size, with torch.export or to ONNX."""

import argparse
from pathlib import Path

from rvos_mm.errors import check_choice
from rvos_mm.files import check_absent

from .arguments import CHECKPOINT_HELP, add_optional_config, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', help=CHECKPOINT_HELP)
    parser.add_argument('out', type=Path, help='the new .pt2 or .onnx file')
    parser.add_argument(
        '--clip', type=positive, nargs=3, default=(8, 360, 640), metavar=('T', 'H', 'W')
    )
    parser.add_argument(
        '--texts', type=positive, default=1, help='the number of sentences in each call'
    )
    parser.add_argument(
        '--tokens', type=positive, default=32, help='the length to which each sentence is padded'
    )
    add_optional_config(parser)


def run(args: argparse.Namespace) -> None:
    check_choice(f'The suffix of {args.out}', args.out.suffix, ('.pt2', '.onnx'))
    check_absent(args.out)
    from rvos_mm.apis import init_model
    from rvos_mm.apis.export import export_model

    model = init_model(args.config, args.checkpoint, 'cpu', dict(args.cfg_options))
    error = export_model(model, args.out, args.clip, args.texts, args.tokens)
    print(
        f"Wrote {args.out}. Its outputs differ from the model's by at most {error:.1e} "
        'of the largest value.'
    )
