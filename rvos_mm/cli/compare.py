"""Compare several models' predictions or scores, in a table for a paper."""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from rvos_mm.errors import ConfigError, DataError

from .arguments import positive
from .benchmark_options import add_benchmark_options, chosen_protocols, open_benchmark
from .outputs import OutputFile

if TYPE_CHECKING:
    from rvos_mm.evaluation.saved import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    parser.add_argument(
        'runs',
        nargs='+',
        metavar='[NAME=]PATH',
        help='predictions, or a file of `score --json`; runs with the same name are one model',
    )
    parser.add_argument(
        '--protocol', help='compare under this scoring protocol (see docs/scoring.md)'
    )
    parser.add_argument(
        '--metrics', nargs='+', metavar='METRIC', help="the metrics to show as the table's columns"
    )
    parser.add_argument(
        '--ranges',
        action='store_true',
        help="show each model's lowest and highest run, instead of the standard deviation",
    )
    parser.add_argument(
        '--format',
        choices=('text', 'markdown', 'latex', 'csv'),
        default='text',
        help='the format of the printed tables (default: text)',
    )
    parser.add_argument(
        '--html', type=Path, metavar='FILE', help='save a page of the samples that differ most'
    )
    parser.add_argument(
        '--cases',
        type=positive,
        default=6,
        help='the number of samples in each part of the page (default: 6)',
    )


def run(args: argparse.Namespace) -> None:
    from rvos_mm.evaluation.comparison import FORMATS, Comparison
    from rvos_mm.evaluation.saved import score_predictions

    paths = _paths_by_model(args.runs)
    reports = {path: _saved_scores(path, args) for each in paths.values() for path in each}
    unscored = [path for path, report in reports.items() if report is None]
    benchmark = open_benchmark(args, with_frames=False) if unscored else None
    if args.html:
        from rvos_mm.visualization.comparison_page import is_our_page

        from .compare_page import comparison_page

        page = OutputFile(args.html, is_our_page, benchmark.root if benchmark else None)
        drawn = {model: each[0] for model, each in paths.items() if each[0] in unscored}
        pictured = open_benchmark(args) if len(drawn) > 1 else None
        if pictured:
            next(pictured.find(pictured.video_ids[0]))  # absent frames are noticed before scoring

    def scored(path: Path) -> 'Report':
        assert benchmark is not None
        protocols = chosen_protocols(benchmark, args.protocol)
        if 'own-object' in benchmark.PROTOCOLS:  # by which the page ranks the sentences
            protocols = tuple(dict.fromkeys([*protocols, 'own-object']))
        return score_predictions(benchmark, path, protocols, args.workers)

    models = {
        model: {str(path): reports[path] or scored(path) for path in each}
        for model, each in paths.items()
    }
    comparison = Comparison(models, args.protocol, args.ranges)
    metrics = comparison.metrics(args.metrics)
    if args.html:
        html = comparison_page(comparison, metrics, args.cases, pictured, drawn)
        page.save(lambda path: path.write_text(html, encoding='utf-8', newline='\n'))
    print(FORMATS[args.format](comparison, metrics))


def _paths_by_model(runs: list[str]) -> dict[str, list[Path]]:
    """A run without a name is a model of its own, which is named by its path."""
    paths: dict[str, list[Path]] = defaultdict(list)
    for run in runs:
        name, _, rest = run.partition('=')
        if not (name and rest) or Path(run).exists():
            name, rest = str(Path(run)), run
        if not (path := Path(rest).expanduser()).exists():
            raise DataError(f'There are no predictions or scores at {path}.')
        if any(path.samefile(other) for other in paths[name]):
            raise ConfigError(f'{path} is given twice as a run of {name}.')
        paths[name].append(path)
    return paths


def _saved_scores(path: Path, args: argparse.Namespace) -> 'Report | None':
    """The scores in a file of ``score --json``; None for predictions, which are a list."""
    from rvos_mm.evaluation.saved import Report
    from rvos_mm.readers.text_files import read_json

    if path.suffix.lower() != '.json' or not isinstance(content := read_json(path), dict):
        return None
    report = Report.from_json(content, path)
    if (report.dataset, report.split) != (args.dataset, args.split or report.split):
        raise DataError(
            f'{path} holds scores on {report.dataset} {report.split}, which was not asked for.'
        )
    if args.videos and set(args.videos) != {row['video'] for row in report.rows}:
        raise DataError(f'{path} holds scores on other videos than --videos names.')
    return report
