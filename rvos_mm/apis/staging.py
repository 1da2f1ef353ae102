"""Changing many files of a folder at once: either all of them change, or none does."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from rvos_mm.errors import OutputError
from rvos_mm.files import PARTIAL_PREFIX


class Staging:
    """New files are written under ``path``, and then moved to the same places in ``folder``."""

    def __init__(self, folder: Path, hidden: Path) -> None:
        self.folder, self.path, self.replaced = folder, hidden / 'new', hidden / 'replaced'
        self.path.mkdir()

    def checksums(self) -> dict[str, str]:
        return {name: checksum(self.path / name) for name in files_under(self.path)}

    def commit(self, replacing: Sequence[str], record: str) -> None:
        """Remove the files ``replacing``, and move the new ones in.

        The file ``record``, which describes the others, leaves first and comes last.
        """
        leaving = sorted(replacing, key=lambda name: name != record)
        coming = sorted(files_under(self.path), key=lambda name: name == record)
        moves = [(self.folder / name, self.replaced / name) for name in leaving]
        moves += [(self.path / name, self.folder / name) for name in coming]
        begun = []
        try:
            for source, target in moves:
                if lexists(target):
                    raise OutputError(f'{target} is in the way. Move it, or choose another folder.')
                begun.append((source, target))
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
        except BaseException:
            for source, target in reversed(begun):
                if not lexists(source):
                    target.rename(source)
            raise
        finally:
            parents = {parent for name in (*leaving, *coming) for parent in Path(name).parents[:-1]}
            _remove_empty(self.folder / parent for parent in sorted(parents, reverse=True))


@contextmanager
def staging_in(folder: Path) -> Iterator[Staging]:
    """Whatever was not committed is removed, and so is a ``folder`` that was made in vain."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=folder) as hidden:
            yield Staging(folder, Path(hidden))
    except (OSError, av.FFmpegError) as error:
        raise OutputError(f'Cannot write to {folder}: {error.strerror or error}.') from error
    finally:
        _remove_empty(made)


def check_writable(folder: Path) -> None:
    """Fail now rather than after the model has run."""
    if any(each.is_file() for each in (folder, *folder.parents)):
        raise OutputError(f'{folder} cannot be a folder: a file is in its way.')
    with staging_in(folder):
        pass


def check_not_inputs(folder: Path, names: Iterable[str], inputs: Iterable[str]) -> None:
    """Refuse to replace any of the files ``names`` if it is an input, under whatever path."""
    replaced = {_identity(folder / name) for name in names}
    for path in map(Path, inputs if replaced else ()):
        if path.exists() and _identity(path) in replaced:
            raise OutputError(
                f'The results would replace their input {path}. Choose another folder.'
            )


def files_under(folder: Path, tops: Iterable[str] | None = None) -> list[str]:
    """The files in ``folder``, or in its entries ``tops``, relative to it. A link is one file."""
    pending = list(folder.iterdir()) if tops is None else [folder / top for top in tops]
    files = []
    while pending:
        if (path := pending.pop()).is_dir() and not path.is_symlink():
            pending += path.iterdir()
        elif lexists(path):
            files.append(path.relative_to(folder).as_posix())
    return sorted(files)


def checksum(path: Path) -> str:
    """Empty for a link, or for anything else that is not a plain file."""
    if path.is_symlink() or not path.is_file():
        return ''
    with path.open('rb') as file:
        return hashlib.file_digest(file, 'sha256').hexdigest()[:16]


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
