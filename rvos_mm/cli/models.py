"""Say which released weights to pick, and which are downloaded already."""

import argparse
from collections.abc import Sequence

from rvos_mm.model_index import IndexEntry, cache_dir, model_index
from rvos_mm.shipped import DEFAULT_WEIGHTS, shipped_configs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--all', action='store_true', help='list all weights, links and configs')


def run(args: argparse.Namespace) -> None:
    entries = sorted(model_index().values(), key=lambda entry: entry.name != DEFAULT_WEIGHTS)
    if args.all:
        rows = [(each.name, _score(each), _cached(each), each.link or 'none') for each in entries]
        _print_table([('Name', "Paper's score", 'Cached', 'Released weights'), *rows])
        others = sorted(shipped_configs().keys() - model_index().keys())
        print('\nConfigs with neither weights nor a published score:', *others, sep='\n  ')
    else:
        shown = [each for each in entries if each.use or _has_own_file(each)]
        rows = [(each.name, each.use or '', _score(each), _cached(each)) for each in shown]
        _print_table([('Name', 'Pick it for', "Paper's score", 'Cached'), *rows])
    print(
        '\nA name works wherever a checkpoint does, as in `rvos-mm segment --checkpoint NAME`.'
        f'\nIts file is downloaded once, into {cache_dir()}'
        '\nScores are in percent, and none was measured with this package.'
    )
    if not args.all:
        files = {each.link for each in entries} - {None}
        print(f'`rvos-mm models --all` lists all {len(files)} released files, and every config.')


def _score(entry: IndexEntry) -> str:
    """The first figure, by which the dataset's tables are ranked."""
    figures = (f'{name} {value} on {entry.dataset}' for name, value in entry.figures.items())
    return next(figures, '')


def _cached(entry: IndexEntry) -> str:
    return '' if entry.link is None else 'yes' if entry.cached.is_file() else 'no'


def _has_own_file(entry: IndexEntry) -> bool:
    return _cached(entry) == 'yes' and entry.cached.stem == entry.name


def _print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print('  '.join(map(str.ljust, row, widths)).rstrip())
