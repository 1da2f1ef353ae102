"""Keeping the old checkpoint until the new one is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mmengine import hooks

from rvos_mm.registry import HOOKS


@HOOKS.register_module()
class CheckpointHook(hooks.CheckpointHook):
    """mmengine's hook removes a file before it saves its successor, which a full disk may stop."""

    def _save_checkpoint(self, *args: Any) -> None:
        with self._removals_last():
            super()._save_checkpoint(*args)

    def _save_best_checkpoint(self, *args: Any) -> None:
        with self._removals_last():
            super()._save_best_checkpoint(*args)

    @contextmanager
    def _removals_last(self) -> Iterator[None]:
        remove, paths = self.file_backend.remove, list[str]()
        self.file_backend.remove = paths.append
        try:
            yield
        finally:
            self.file_backend.remove = remove
        for path in {*paths} - {self.last_ckpt}:
            remove(path)
