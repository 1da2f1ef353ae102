"""Keeping one training run from overwriting another's checkpoints."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvos_mm.errors import ConfigError

_NUMBERED = re.compile(r'(epoch|iter)_\d+\.pth')


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that a run saved last."""
    numbered = [path for path in work_dir.glob('*.pth') if _NUMBERED.fullmatch(path.name)]
    pointer = work_dir / 'last_checkpoint'
    if pointer.is_file() and (recorded := pointer.read_text().strip()):
        # The path is absolute, and goes stale when the folder is moved or copied.
        known = [
            path for path in (work_dir / Path(recorded).name, Path(recorded)) if path.is_file()
        ]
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
        lock = FileLock(folder / '.training.lock').acquire(timeout=0)
    except Timeout:
        raise ConfigError(
            f'Another run is training in {folder} right now. Start this one in a new --work-dir.'
        ) from None
    with lock:
        yield
