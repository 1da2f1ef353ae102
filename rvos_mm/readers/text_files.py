"""Annotation files, read so that every complaint can name its line."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rvos_mm.errors import DataError

SEPARATOR = re.compile(r'[,;\t|]')


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise DataError(f'{path} cannot be read as JSON: {error}') from error


@contextmanager
def expecting(place: object, content: str) -> Iterator[None]:
    """Turn a failure to walk through parsed data into an error that names its place."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise DataError(
            f'{place} should hold {content} ({type(error).__name__}: {error}).'
        ) from error


def read_lines(path: Path, encoding: str = 'utf-8-sig') -> Iterator[tuple[str, str]]:
    """Yield each line that is not blank, after its place (``'file, line 3'``)."""
    try:
        text = path.read_text(encoding)
    except OSError as error:
        raise DataError(f'{path} cannot be read: {error.strerror}.') from error
    except UnicodeDecodeError as error:
        raise DataError(f'{path} is not UTF-8 text ({error}). Save it as UTF-8.') from error
    for number, line in enumerate(text.split('\n'), start=1):
        if SEPARATOR.sub('', line).strip():
            yield f'{path}, line {number}', line


def split_cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def whole_number(cell: str, place: str) -> int:
    """Spreadsheets and pandas may write 3 as 3.0."""
    if not (digits := cell.removesuffix('.0')).isdecimal():
        raise DataError(f'{place}: {cell!r} is not a whole number.')
    return int(digits)


def read_table(
    path: Path, columns: Sequence[str], row_separator: str | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield the place of each row below the header, and its cells in the named ``columns``.

    Args:
        row_separator: Allowed in the rows besides the header's separator.
    """
    lines = read_lines(path)
    for _, line in lines:
        if separator := SEPARATOR.search(line):
            header = [name.lower() for name in split_cells(line, separator[0])]
            if set(columns) <= set(header):
                break
    else:
        raise DataError(f'{path} has no header with the columns {", ".join(columns)}.')

    for place, line in lines:
        used = row_separator if row_separator and row_separator in line else separator[0]
        cells = split_cells(line, used)
        if len(cells) != len(header):
            raise DataError(
                f'{place} has {len(cells)} cells where the header has {len(header)}. '
                f'A row is one line, and a text that holds {used!r} needs quotes round it.'
            )
        yield place, [cells[header.index(column)] for column in columns]
