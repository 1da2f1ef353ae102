"""The files that ``score`` and ``compare`` save, which may replace only their own earlier ones."""

from collections.abc import Callable
from pathlib import Path

from rvos_mm.errors import OutputError
from rvos_mm.files import check_absent, whole_or_absent


class OutputFile:
    """A place for a result. It is checked when it is made, before any work, and again to save.

    Args:
        is_ours: Whether an existing file is an earlier result of the same kind.
        dataset: The dataset's folder, in which nothing is ever replaced.
    """

    def __init__(self, path: Path, is_ours: Callable[[Path], bool], dataset: Path | None) -> None:
        self.path, self.is_ours, self.dataset = path, is_ours, dataset
        self._check()

    def save(self, write: Callable[[Path], object]) -> None:
        self._check()
        if self._is_stream():
            write(self.path)
            return
        with whole_or_absent(self.path.resolve()) as partial:
            write(partial)

    def _is_stream(self) -> bool:
        """Such as /dev/stdout, also where the shell has turned that into a file."""
        return self.path.is_fifo() or self.path.is_char_device() or self.path.parent == Path('/dev')

    def _check(self) -> None:
        if self._is_stream():
            return
        if not self.path.is_file():
            check_absent(self.path)
        elif self.dataset and self.path.resolve().is_relative_to(self.dataset.resolve()):
            raise OutputError(
                f"{self.path} is in the dataset's folder, where no file is ever replaced. "
                'Choose another name.'
            )
        elif self.path.stat().st_size and not self.is_ours(self.path):
            raise OutputError(
                f'{self.path} exists, and is not an earlier result of this command. '
                'Choose another name.'
            )
