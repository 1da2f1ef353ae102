"""Writing files so that a failure leaves nothing that looks complete, and harms no other file."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rvos_mm.errors import DataError, OutputError

# Starts the name of each hidden folder that holds an unfinished file.
PARTIAL_PREFIX = '.rvos_mm-partial-'


@contextmanager
def whole_or_absent(path: Path, replace: bool = True) -> Iterator[Path]:
    """Yield a path to write a file or a folder to, which becomes ``path`` once it is complete.

    It has the same name as ``path``, in a new hidden folder beside it.

    Args:
        replace: Whether a file at ``path`` is known to be ours. If not, one that has appeared
            there since :func:`check_absent` is an error.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=path.parent) as folder:
            yield (partial := Path(folder, path.name))
            if partial.is_file():
                with partial.open('rb') as file:
                    os.fsync(file.fileno())
            if not replace:
                check_absent(path)
            partial.replace(path)
    except OSError as error:
        raise OutputError(f'Cannot write {path}: {error.strerror or error}.') from error


def check_absent(path: Path) -> None:
    """Refuse, before any work is done, a path that is taken or cannot be written."""
    if os.path.lexists(path):
        raise OutputError(f'{path} exists already. Remove it or choose another name.')
    folder = next(each for each in path.absolute().parents if os.path.lexists(each))
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise OutputError(f'Cannot write {path}: {folder} is not a folder that you may write to.')


def check_folder_name(name: str) -> None:
    """Refuse a dataset's id that would lead out of the folder of the results."""
    if Path(name).name != name or name in ('', '..'):
        raise DataError(f'The id {name!r} cannot be the name of a folder.')


def as_file_name(text: str, length: int = 48) -> str:
    """The letters and digits of ``text``, in any script, joined by dashes."""
    return '-'.join(re.findall(r'\w+', text))[:length].rstrip('-')


def fingerprint(text: str, length: int = 16) -> str:
    """The first hexadecimal digits of the text's SHA-256, to name a file or to notice a change."""
    return hashlib.sha256(text.encode()).hexdigest()[:length]
