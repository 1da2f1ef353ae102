"""Score the saved predictions of any model."""

import argparse
from pathlib import Path

from rvos_mm.errors import OutputError

from .benchmark_options import add_benchmark_options, chosen_protocols, open_benchmark
from .outputs import OutputFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    parser.add_argument(
        'predictions', type=Path, help='a folder or zip of masks, or a .json or .pkl file'
    )
    parser.add_argument('--protocol', help='score only under this protocol (see docs/scoring.md)')
    parser.add_argument(
        '--breakdown', action='store_true', help='also score each kind of object and of sentence'
    )
    parser.add_argument('--json', type=Path, metavar='FILE', help='save the scores')
    parser.add_argument('--csv', type=Path, metavar='FILE', help="save each sample's scores")


def run(args: argparse.Namespace) -> None:
    from rvos_mm.evaluation.saved import score_predictions
    from rvos_mm.evaluation.saved.breakdowns import break_down
    from rvos_mm.evaluation.saved.report import is_our_csv, is_our_json

    benchmark = open_benchmark(args, with_frames=False)
    protocols = chosen_protocols(benchmark, args.protocol)
    paths = [each.resolve() for each in (args.predictions, args.json, args.csv) if each]
    if len(set(paths)) < len(paths):
        raise OutputError('The predictions, --json and --csv must all be different files.')
    json_file = args.json and OutputFile(args.json, is_our_json, benchmark.root)
    csv_file = args.csv and OutputFile(args.csv, is_our_csv, benchmark.root)
    categories = benchmark.read_categories() if args.breakdown else {}

    report = score_predictions(benchmark, args.predictions, protocols, args.workers)
    if args.breakdown:
        report.notes['breakdowns'] = break_down(report.expression_rows, categories)
    # Saved first, so that a closed pipe loses nothing.
    if json_file:
        json_file.save(report.write_json)
    if csv_file:
        csv_file.save(report.write_csv)

    caveats = f' ({"; ".join(report.caveats)})' if report.caveats else ''
    print(f'{report.dataset} {report.split}{caveats}, in percent')
    _print_scores(report.scores)
    if truth := report.notes.get('unsupervised_truth'):
        print(f'unsupervised_truth: {truth}')
    if args.breakdown:
        row = report.expression_rows[0]
        _print_breakdowns(
            report.notes['breakdowns'], 'mean_iou' if 'iou' in row else f'J&F, {row["protocol"]}'
        )


def _print_scores(scores: dict[str, dict[str, float]]) -> None:
    print(' ' * 20 + ''.join(f'{protocol:>16}' for protocol in scores))
    for name in next(iter(scores.values())):
        print(f'{name:20}' + ''.join(f'{100 * table[name]:16.2f}' for table in scores.values()))


def _print_breakdowns(breakdowns: dict[str, dict[str, dict[str, float]]], metric: str) -> None:
    for way, classes in breakdowns.items():
        print(f'\n{"By " + way:36}{"samples":>8}{metric:>22}')
        for name, each in classes.items():
            print(f'  {name:34}{each["samples"]:8}{100 * each["score"]:22.2f}')
