"""Writing files so that a failure leaves nothing that looks complete."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rvos_mm.errors import OutputError


@contextmanager
def whole_or_absent(path: Path) -> Iterator[Path]:
    """Yield another path to write to, which becomes ``path`` once it is safely on the disk."""
    partial = path.with_name(f'{path.name}.partial')
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with partial.open('rb') as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f'Cannot write {path}: {error.strerror or error}.') from error


def check_absent(path: Path) -> None:
    if path.exists():
        raise OutputError(f'{path} exists already. Remove it or choose another name.')


def as_file_name(text: str, length: int = 48) -> str:
    """The letters and digits of ``text``, in any script, joined by dashes."""
    return '-'.join(re.findall(r'\w+', text))[:length].rstrip('-')
