"""The scores of one run, and the JSON and CSV files that hold them."""

import csv
import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rvos_mm.errors import DataError
from rvos_mm.readers.text_files import as_text_cell, expecting, read_json

Row = dict[str, Any]

# A row starts with the columns of its kind of sample, and goes on with those about the sample.
VIDEO_COLUMNS = ('protocol', 'video', 'annotator', 'target', 'J', 'F')
FRAME_COLUMNS = ('sample', 'score', 'iou')
FURTHER_COLUMNS = {
    'video',
    'target',
    'sentence',
    'size',
    'objects',
    'frames',
    'intersection',
    'union',
}
ENTRIES = {'dataset', 'split', 'caveats', 'protocol', 'metrics', 'other_protocols'}
FURTHER_ENTRIES = {'unsupervised_truth', 'breakdowns', 'samples'}


@dataclass
class Report:
    """All scores of one set of predictions.

    Attributes:
        scores: The metrics by protocol, the default first.
        rows: One for each sample and, for J and F, each protocol. docs/scoring.md has the columns.
        notes: Further entries of the JSON file.
    """

    dataset: str
    split: str
    scores: dict[str, dict[str, float]]
    rows: list[Row]
    caveats: list[str] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def protocol(self) -> str:
        return next(iter(self.scores))

    def rows_under(self, protocol: str) -> list[Row]:
        return [row for row in self.rows if row.get('protocol', protocol) == protocol]

    @property
    def expression_rows(self) -> list[Row]:
        """The rows that compare a sentence with its own object, if there are any."""
        return self.rows_under('own-object' if 'own-object' in self.scores else self.protocol)

    def write_json(self, path: Path) -> None:
        (protocol, metrics), *others = self.scores.items()
        content = dict(dataset=self.dataset, split=self.split, caveats=self.caveats)
        scores = dict(protocol=protocol, metrics=metrics, other_protocols=dict(others))
        path.write_text(
            json.dumps({**content, **scores, **self.notes, 'samples': self.rows}, indent=2) + '\n'
        )

    def write_csv(self, path: Path) -> None:
        cells = (map(as_text_cell, row.values()) for row in self.rows)
        with path.open('w', newline='', encoding='utf-8') as file:
            csv.writer(file).writerows([self.rows[0], *cells])

    @classmethod
    def from_json(cls, content: dict[str, Any], path: Path) -> 'Report':
        if 'samples' not in content:
            raise DataError(
                f"{path} does not hold each sample's scores. Give the run's predictions, or "
                'the file that `rvos-mm score --json` writes from them.'
            )
        with expecting(path, 'what `rvos-mm score --json` writes'):
            tables = {content['protocol']: content['metrics'], **content['other_protocols']}
            scores = {
                name: {k: _number(v) for k, v in each.items()} for name, each in tables.items()
            }
            rows = list(map(_checked_row, content['samples']))
            return cls(content['dataset'], content['split'], scores, rows, content['caveats'])


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f'{value} is not a score')
    return number


def _checked_row(row: Row) -> Row:
    is_frame = 'sample' in row
    numbers = ('iou', 'intersection', 'union') if is_frame else ('J', 'F', 'annotator', 'frames')
    return (
        row
        | {name: _number(row[name]) for name in (*numbers, 'size')}
        | {name: str(row[name]) for name in ('video', 'target', 'sentence')}
    )


def quality(row: Row) -> float:
    """A sample's IoU, or its J&F."""
    return row['iou'] if 'iou' in row else (row['J'] + row['F']) / 2


def is_our_json(path: Path) -> bool:
    """Whether the file has all entries that :meth:`Report.write_json` writes, and no others."""
    try:
        content = read_json(path)
    except DataError:
        return False
    return isinstance(content, dict) and content.keys() - FURTHER_ENTRIES == ENTRIES


def is_our_csv(path: Path) -> bool:
    """Whether the file has only the columns and the rows that :meth:`Report.write_csv` writes."""
    try:
        with path.open(newline='', encoding='utf-8') as file:
            header, *rows = csv.reader(file)
        for first in (VIDEO_COLUMNS, FRAME_COLUMNS):
            if tuple(header[: len(first)]) == first and {*header[len(first) :]} <= FURTHER_COLUMNS:
                return all(
                    len(row) == len(header) and 0 <= float(row[len(first) - 1]) <= 1 for row in rows
                )
    except (OSError, ValueError, csv.Error):
        pass
    return False
