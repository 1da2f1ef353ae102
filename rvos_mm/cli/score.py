"""Score saved predictions, anybody's, with no model."""

import argparse
import csv
import json
from pathlib import Path
from typing import Any

from rvos_mm.errors import ConfigError, check_choice

from .benchmark_options import add_benchmark_options, open_benchmark

FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r')


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    parser.add_argument('predictions', type=Path, help='a folder or zip of PNGs, or a JSON file')
    parser.add_argument('--protocol', help='only this one, for J&F (see docs/scoring.md)')
    parser.add_argument('--json', type=Path, metavar='FILE', help='save the scores')
    parser.add_argument('--csv', type=Path, metavar='FILE', help="save each sample's scores")


def run(args: argparse.Namespace) -> None:
    from rvos_mm.evaluation.saved import score_predictions

    for path in filter(None, (args.json, args.csv)):
        if path.is_dir() or path.resolve() == args.predictions.resolve():
            raise ConfigError(f'Cannot save the scores as {path}. Choose another name.')
        path.parent.mkdir(parents=True, exist_ok=True)
    benchmark = open_benchmark(args, with_frames=False)
    protocols = benchmark.PROTOCOLS
    if args.protocol:
        others = ('semi-supervised',) if 'unsupervised' in protocols else ()
        check_choice('--protocol', args.protocol, protocols + others)
        protocols = (args.protocol,)
    report = score_predictions(benchmark, args.predictions, protocols, args.workers)

    caveats = f' ({"; ".join(report.caveats)})' if report.caveats else ''
    print(f'{args.dataset} {benchmark.split}{caveats}, in percent')
    _print_table(report.scores)
    for name, note in report.notes.items():
        print(f'{name}: {note}')
    if args.json:
        (protocol, metrics), *other_protocols = report.scores.items()
        content = dict(
            dataset=args.dataset, split=benchmark.split, caveats=report.caveats, **report.notes
        )
        content |= dict(protocol=protocol, metrics=metrics, other_protocols=dict(other_protocols))
        args.json.write_text(json.dumps(content, indent=2) + '\n')
    if args.csv:
        _write_csv(args.csv, report.rows)


def _print_table(scores: dict[str, dict[str, float]]) -> None:
    print(' ' * 20 + ''.join(f'{protocol:>16}' for protocol in scores))
    for name in next(iter(scores.values())):
        print(f'{name:20}' + ''.join(f'{100 * table[name]:16.2f}' for table in scores.values()))


def _write_csv(path: Path, rows: list[dict[str, Any]]) -> None:
    def as_text(cell: Any) -> Any:
        """A spreadsheet would run a name that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    with path.open('w', newline='', encoding='utf-8') as file:
        csv.writer(file).writerows([rows[0], *(map(as_text, row.values()) for row in rows)])
