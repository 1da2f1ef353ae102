"""A comparison's tables, for a terminal, a README, a paper or a spreadsheet."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import combinations

from rvos_mm.readers.text_files import as_text_cell

from .runs import CONFIDENCE, Comparison, Difference

LATEX_WORDS = {
    '\\': r'\textbackslash{}',
    '~': r'\textasciitilde{}',
    '^': r'\textasciicircum{}',
    '<': r'\textless{}',
    '>': r'\textgreater{}',
    '|': r'\textbar{}',
    '±': r'$\pm$',
    **{each: f'\\{each}' for each in '&%$#_{}'},
}


@dataclass(frozen=True)
class Table:
    """``rows`` of text, of which the first is the header."""

    caption: str
    rows: list[list[str]]


def comparison_tables(comparison: Comparison, metrics: Sequence[str]) -> list[Table]:
    """The models' scores and, if there are several models, the difference of each pair."""
    scores = [['Model', 'Runs', *metrics]]
    for model, reports in comparison.models.items():
        cells = [_mean_and_spread(comparison, model, metric) for metric in metrics]
        scores.append([_label(comparison, model), str(len(reports)), *cells])
    differences = [['Difference', *metrics]]
    for other, model in combinations(comparison.models, 2):
        cells = [_with_interval(comparison.difference(model, other, each)) for each in metrics]
        differences.append([f'{model} - {other}', *cells])

    about = [comparison.protocol, *_shared_caveats(comparison)]
    caption = (
        f'{comparison.first.dataset} {comparison.first.split} ({"; ".join(about)}), in percent.'
    )
    if any(len(reports) > 1 for reports in comparison.models.values()):
        spread = '(lowest to highest)' if comparison.ranges else '± standard deviation'
        caption += f' Mean {spread} over the runs.'
    method = (
        f'Differences, with {CONFIDENCE:.0%} intervals from a paired bootstrap over '
        f'{len(comparison.videos)} videos.'
    )
    if len(comparison.videos) == 1:
        method = 'Differences. One video is too few for an interval.'
    return [Table(caption, scores), Table(method, differences)][: len(comparison.models)]


def as_text(comparison: Comparison, metrics: Sequence[str]) -> str:
    def draw(table: Table) -> list[str]:
        first, *widths = (max(map(len, column)) for column in zip(*table.rows, strict=True))
        return [table.caption] + [
            '   '.join([name.ljust(first), *map(str.rjust, cells, widths)])
            for name, *cells in table.rows
        ]

    return _joined(draw, comparison, metrics)


def as_markdown(comparison: Comparison, metrics: Sequence[str]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r'[\\`*<|~$]|\b_|_\b|(?<=\])\(|&(?=#?\w+;)', r'\\\g<0>', text)

    def draw(table: Table) -> list[str]:
        header, *rows = (f'| {" | ".join(map(escaped, row))} |' for row in table.rows)
        return [
            escaped(table.caption),
            '',
            header,
            '|---|' + '---:|' * len(table.rows[0][1:]),
            *rows,
        ]

    return _joined(draw, comparison, metrics)


def as_latex(comparison: Comparison, metrics: Sequence[str]) -> str:
    """With the rules of the package booktabs."""

    def escaped(text: str) -> str:
        plain = text.translate(str.maketrans(LATEX_WORDS))
        return re.sub(r'(?<![\w-])-(?=\d| )', '$-$', re.sub(r'^(?=[\[*])', '{}', plain))

    def draw(table: Table) -> list[str]:
        header, *rows = (f'    {" & ".join(map(escaped, row))} \\\\' for row in table.rows)
        return [
            r'\begin{table}',
            r'  \centering',
            f'  \\caption{{{escaped(table.caption)}}}',
            f'  \\begin{{tabular}}{{l{"r" * len(table.rows[0][1:])}}}',
            *(r'    \toprule', header, r'    \midrule', *rows, r'    \bottomrule'),
            r'  \end{tabular}',
            r'\end{table}',
        ]

    return _joined(draw, comparison, metrics)


def as_csv(comparison: Comparison, metrics: Sequence[str]) -> str:
    """Unrounded fractions, with one row for each metric of each model and of each pair."""
    rows: list[dict[str, object]] = []
    for model, reports in comparison.models.items():
        for metric in metrics:
            scores = comparison.scores(model, metric)
            spread = (
                dict(std=scores.std(ddof=1), min=scores.min(), max=scores.max())
                if scores[1:].size
                else {}
            )
            about = dict(runs=len(scores), caveats='; '.join(reports[0].caveats))
            rows.append(
                {'model': model, 'metric': metric, 'value': scores.mean(), **spread, **about}
            )
    for other, model in combinations(comparison.models, 2):
        for metric in metrics:
            value, interval = comparison.difference(model, other, metric)
            ends = dict(zip(('low', 'high'), interval or (), strict=False))
            rows.append({'model': model, 'minus': other, 'metric': metric, 'value': value, **ends})
    columns = [
        'model',
        'minus',
        'protocol',
        'metric',
        'value',
        'runs',
        'std',
        'min',
        'max',
        'low',
        'high',
        'caveats',
    ]
    writer = csv.DictWriter(text := StringIO(), columns, lineterminator='\n')
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {'protocol': comparison.protocol} | {k: as_text_cell(v) for k, v in row.items()}
        )
    return text.getvalue().rstrip('\n')


FORMATS = dict(text=as_text, markdown=as_markdown, latex=as_latex, csv=as_csv)


def _joined(
    draw: Callable[[Table], list[str]], comparison: Comparison, metrics: Sequence[str]
) -> str:
    return '\n\n'.join('\n'.join(draw(table)) for table in comparison_tables(comparison, metrics))


def _shared_caveats(comparison: Comparison) -> list[str]:
    lists = [reports[0].caveats for reports in comparison.models.values()]
    return [each for each in lists[0] if all(each in other for other in lists)]


def _label(comparison: Comparison, model: str) -> str:
    """The model's name, with the caveats that it does not share with all others."""
    shared = _shared_caveats(comparison)
    own = [each for each in comparison.models[model][0].caveats if each not in shared]
    return f'{model} ({"; ".join(own)})' if own else model


def _mean_and_spread(comparison: Comparison, model: str, metric: str) -> str:
    scores = 100 * comparison.scores(model, metric)
    if len(scores) == 1:
        return f'{scores.mean():.1f}'
    if comparison.ranges:
        return f'{scores.mean():.1f} ({scores.min():.1f} to {scores.max():.1f})'
    return f'{scores.mean():.1f} ± {scores.std(ddof=1):.1f}'


def _with_interval(difference: Difference) -> str:
    ends = ', '.join(f'{100 * end:+z.1f}' for end in difference.interval or ())
    return f'{100 * difference.value:+z.1f}' + (f' [{ends}]' if ends else '')
