"""Say what is missing, unreadable or miscounted in a dataset."""

import argparse

from rvos_mm.errors import DataError

from .benchmark_options import add_benchmark_options, open_benchmark

PROBLEMS_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    parser.add_argument(
        '--decode',
        action='store_true',
        help='decode every frame and mask, instead of reading only their headers',
    )
    parser.add_argument(
        '--all', action='store_true', help=f'list more than {PROBLEMS_SHOWN} problems'
    )


def run(args: argparse.Namespace) -> None:
    from rvos_mm.readers.checking import check_benchmark

    benchmark = open_benchmark(args)
    findings = check_benchmark(benchmark, args.decode, args.workers)
    print(
        f'{args.dataset} {benchmark.split} in {benchmark.root}: {findings.counts.videos} videos, '
        f'{findings.counts.expressions} expressions, {findings.key_frames} key frames, '
        f'{"with" if findings.has_masks else "no"} masks.'
    )
    for caveat in benchmark.caveats:
        print(f'Scores will be marked "{caveat}"; see docs/datasets.md.')
    if not (problems := findings.problems):
        print('No problems found.')
        return
    for problem in problems if args.all else problems[:PROBLEMS_SHOWN]:
        print(f'- {problem}')
    more = ' (--all lists every one)' if len(problems) > PROBLEMS_SHOWN and not args.all else ''
    raise DataError(
        f'Problems found: {len(problems)}{more}. Unpack or download the named files again; '
        'docs/datasets.md shows where they belong.'
    )
