"""Keeping one training run from overwriting another's checkpoints."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rvos_mm.errors import ConfigError


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint that a run saved last."""
    pointer = work_dir / 'last_checkpoint'
    if not pointer.is_file():
        return None
    # The pointer is an absolute path, which goes stale when the folder is moved or copied.
    recorded = Path(pointer.read_text().strip())
    return here if (here := work_dir / recorded.name).is_file() else recorded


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
