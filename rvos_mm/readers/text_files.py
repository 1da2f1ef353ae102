"""Tables, JSON files and plain pickles, read so that every complaint can name its place."""

import csv
import json
import pickle
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from rvos_mm.errors import DataError
from rvos_mm.video.names import composed

SEPARATOR = re.compile(r'[,;\t|]')
MAX_PIXELS = 16384**2
FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r')


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=_without_repeated_keys)
    except (OSError, ValueError, RecursionError) as error:
        raise DataError(f'{path} cannot be read as JSON: {error}') from error


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two entries, and drop the first without a word."""
    if len(entries := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f'one object has the key "{key}" twice. Remove or rename one of them.')
    return entries


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f'it holds {module}.{name}, and loading that could run code')


def read_plain_pickle(path: Path) -> Any:
    """Lists, dicts, numbers and text. A file that holds anything else is refused."""
    try:
        with path.open('rb') as file:
            return _PlainUnpickler(file, encoding='latin-1').load()  # Python 2 wrote RefCOCO's
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise DataError(f'{path} is refused: {error}.') from error


@contextmanager
def expecting(place: object, content: str) -> Iterator[None]:
    """Turn a failure to walk through parsed data into an error that names its place."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DataError(
            f'{place} should hold {content} ({type(error).__name__}: {error}).'
        ) from error


def read_text(path: Path, encoding: str = 'utf-8-sig') -> str:
    try:
        return composed(path.read_text(encoding))
    except OSError as error:
        raise DataError(f'{path} cannot be read: {error.strerror}.') from error
    except UnicodeDecodeError as error:
        raise DataError(f'{path} is not UTF-8 text ({error}). Save it as UTF-8.') from error


def read_lines(path: Path, encoding: str = 'utf-8-sig') -> Iterator[tuple[str, str]]:
    """Yield each line that is not blank, after its place (``'file, line 3'``)."""
    for number, line in enumerate(read_text(path, encoding).split('\n'), start=1):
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


def image_size_in(numbers: Sequence[Any], place: object) -> tuple[int, int]:
    """A height and a width as a JSON file states them."""
    height, width = (whole_number(str(each), f'{place}, size') for each in numbers)
    if not 0 < height * width <= MAX_PIXELS:
        raise DataError(f'{place} gives a frame the height {height} and the width {width}.')
    return height, width


def sentence(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f'the expression {value!r} is not text')
    return composed(value)


def as_text_cell(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula, but not after an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith((*FORMULA_STARTS, "'")) else cell


def from_text_cell(cell: str) -> str:
    """Undo :func:`as_text_cell`."""
    return cell[1:] if as_text_cell(cell[1:]) == cell else cell


class Header(NamedTuple):
    """A table's column ``names``, in lower case, and the number of their ``line``."""

    names: list[str]
    separator: str
    line: int


def table_header(path: Path, columns: Sequence[str]) -> Header:
    """The first line that names all these ``columns``. What is above it is a title."""
    for number, line in enumerate(read_text(path).split('\n'), start=1):
        for separator in dict.fromkeys(SEPARATOR.findall(line)):
            names = [name.lower() for name in split_cells(line, separator)]
            if set(columns) <= set(names):
                if repeated := [name for name in columns if names.count(name) > 1]:
                    raise DataError(f'{path} has two columns named {repeated[0]}. Rename one.')
                return Header(names, separator, number)
    raise DataError(f'{path} has no header with the columns {", ".join(columns)}.')


def read_table(
    path: Path, columns: Sequence[str], row_separator: str | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield the place of each row below the header, and its cells in the named ``columns``.

    Args:
        row_separator: What the rows may use instead of the header's separator.
    """
    header = table_header(path, columns)
    # With one more line at the end, a quote that is never closed always spans several.
    lines = [f'{line}\n' for line in (*read_text(path).split('\n'), '')]
    first_row = next(filter(str.strip, lines[header.line :]), '')
    separator = row_separator if row_separator and row_separator in first_row else header.separator
    for place, cells in _rows(path, lines, header.line, separator):
        if not any(cells) or [cell.lower() for cell in cells] == header.names:  # joined tables
            continue
        if len(cells) != len(header.names):
            raise DataError(
                f'{place} has {len(cells)} cells where the header has {len(header.names)}. '
                f'A text that holds {separator!r} or a line break needs quotes round it.'
            )
        if cells[-1] and not header.names[-1]:
            raise DataError(
                f'{place} has {cells[-1]!r} in a last column that has no name. Name the column, '
                f'or put quotes round a text that holds {separator!r}.'
            )
        yield place, [cells[header.names.index(column)] for column in columns]


def _rows(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[str, list[str]]]:
    """The cells of each row after line ``start``. A quoted cell may run over several lines."""
    reader, done = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True), start
    try:
        for cells in reader:
            if len(own_lines := lines[done : start + reader.line_num]) > 1:
                # A stray quote would swallow the rows after it.
                list(csv.reader(own_lines, delimiter=separator, skipinitialspace=True, strict=True))
            yield f'{path}, line {done + 1}', [cell.strip() for cell in cells]
            done += len(own_lines)
    except csv.Error as error:
        raise DataError(f'{path}, line {done + 1}: a quote is not closed ({error}).') from error
