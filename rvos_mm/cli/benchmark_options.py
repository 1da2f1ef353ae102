"""The options that name a split of a dataset."""

import argparse
import os
from typing import TYPE_CHECKING

from rvos_mm.errors import check_choice

from .arguments import positive

if TYPE_CHECKING:
    from rvos_mm.readers import Benchmark


def add_benchmark_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'dataset',
        type=str.lower,
        help='a2d, a2dre, jhmdb, ytvos, davis16, davis17, mevis, refcoco, '
        'refcoco+, refcocog or custom',
    )
    parser.add_argument(
        '--data-root',
        metavar='DIR',
        default=os.environ.get('RVOS_DATA', 'data'),
        help="the dataset's folder, or the one that holds it (default: RVOS_DATA, or data)",
    )
    parser.add_argument('--split', help='the split to use (default: the one that papers report)')
    parser.add_argument(
        '--videos', nargs='+', metavar='VIDEO', help='use only these videos of the split'
    )
    parser.add_argument(
        '--workers', type=positive, help='the number of processes (default: one per core)'
    )


def open_benchmark(
    args: argparse.Namespace, with_frames: bool = True, with_masks: bool = True
) -> 'Benchmark':
    from rvos_mm.readers import BENCHMARKS

    check_choice('dataset', args.dataset, tuple(BENCHMARKS))
    return BENCHMARKS[args.dataset](
        args.data_root, args.split, args.videos, with_frames, with_masks
    )


def chosen_protocols(benchmark: 'Benchmark', protocol: str | None) -> tuple[str, ...]:
    """The one that was asked for, or else those that the benchmark is scored under by default."""
    if protocol is None:
        return benchmark.PROTOCOLS
    check_choice('--protocol', protocol, benchmark.PROTOCOLS + benchmark.FURTHER_PROTOCOLS)
    return (protocol,)
