"""Plot the losses and validation scores of training runs."""

import argparse
from pathlib import Path

from rvos_mm.errors import check_choice
from rvos_mm.files import check_absent, whole_or_absent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('work_dirs', nargs='+', type=Path, metavar='WORK_DIR')
    parser.add_argument(
        '--out', required=True, type=Path, metavar='FILE', help='a new .png, .svg or .pdf file'
    )
    parser.add_argument(
        '--keys',
        nargs='+',
        metavar='KEY',
        help='what to plot, such as loss_dice (default: loss, learning rate and main scores)',
    )


def run(args: argparse.Namespace) -> None:
    from rvos_mm.analysis.curves import plot_curves, read_curves

    check_choice(f'The suffix of {args.out}', args.out.suffix, ('.png', '.svg', '.pdf'))
    check_absent(args.out)
    figure = plot_curves({str(each): read_curves(each) for each in args.work_dirs}, args.keys)
    with whole_or_absent(args.out, replace=False) as partial:
        figure.savefig(partial)
    print(f'Wrote {args.out}')
