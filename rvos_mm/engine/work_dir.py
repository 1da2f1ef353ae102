"""Keeping a run from overwriting another run's files, or the user's."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from mmengine.config import Config

from rvos_mm.errors import ConfigError
from rvos_mm.files import PARTIAL_PREFIX, whole_or_absent

_NUMBERED = re.compile(r'(epoch|iter)_\d+\.pth')
# Runners of one process that had the same name would share mmengine's logger and best scores.
_log_names: set[str] = set()


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that a run saved last."""
    numbered = [path for path in work_dir.glob('*.pth') if _NUMBERED.fullmatch(path.name)]
    pointer = work_dir / 'last_checkpoint'
    if pointer.is_file() and (recorded := pointer.read_text().strip()):
        # The path is absolute, and goes stale when the folder is moved or copied. It counts as it
        # is only for a run that saves its checkpoints elsewhere.
        places = [work_dir / Path(recorded).name] + [Path(recorded)] * (not numbered)
        known = [path for path in places if path.is_file()]
        # A run may die between saving a checkpoint and pointing to it.
        later = [path for path in numbered if path.stat().st_mtime > pointer.stat().st_mtime]
        numbered = known[:1] + later if known else numbered
    return max(numbered, key=lambda path: int(re.sub(r'\D', '', path.stem) or 0), default=None)


def check_unused(folder: Path, resumed_from: Path | None) -> None:
    """Refuse a folder with checkpoints, unless they are those of the run being resumed."""
    continues = resumed_from is not None and resumed_from.resolve().parent == folder.resolve()
    if not continues and (checkpoints := sorted(folder.glob('*.pth'))):
        raise ConfigError(
            f"{folder} holds another run's checkpoints, such as {checkpoints[-1].name}. "
            'Continue that run with --resume, or start this one in a new --work-dir.'
        )


@contextmanager
def occupy(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, also before the first checkpoint is saved."""
    try:
        lock = FileLock(path := folder / '.training.lock').acquire(timeout=0)
    except Timeout:
        raise ConfigError(
            f'Another run is training in {folder} right now. Start this one in a new --work-dir.'
        ) from None
    with lock:
        for unfinished in list(folder.glob(f'{PARTIAL_PREFIX}*/*.pth')):  # of a killed run
            shutil.rmtree(unfinished.parent)
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes no open file
                path.unlink()


def new_log_folder(work_dir: Path, timestamp: str) -> str:
    """Make a folder for one run's logs, also if another began in the same second, and name it."""
    for number in count(1):
        name = timestamp if number == 1 else f'{timestamp}_{number}'
        if name not in _log_names:
            with suppress(FileExistsError):
                (work_dir / name).mkdir()
                break
    _log_names.add(name)
    return name


def save_config(config: Config, log_dir: Path) -> None:
    """Copy the config from a run's log folder up into the work folder, replacing only our own.

    A file is ours if it equals the copy in the log folder of an earlier run. It stays even then
    if ``config`` was read from it.
    """
    work_dir = log_dir.parent
    path = work_dir / f'{Path(config.filename or "config").stem}.py'
    if path.exists():
        # The text of a config names each file that it was read from, on a line of its own.
        sources = [Path(line) for line in config.text.splitlines() if line.startswith('/')]
        copies = work_dir.glob('[0-9]*_[0-9]*/**/config.py')
        is_ours = any(copy.read_bytes() == path.read_bytes() for copy in copies)
        if not is_ours or path.resolve() in map(Path.resolve, sources):
            return
    with whole_or_absent(path) as partial:
        shutil.copyfile(log_dir / 'config.py', partial)
