"""Repairing a package when it is imported, since importing it only to repair it takes seconds."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

Repair = Callable[[], None]


def when_imported(package: str, *repairs: Repair) -> None:
    """Call ``repairs`` right after ``package`` is imported, or now if it has been."""
    if package in sys.modules:
        for repair in repairs:
            repair()
    else:
        sys.meta_path.insert(0, _Finder(package, repairs))


class _Finder:
    def __init__(self, package: str, repairs: Sequence[Repair]) -> None:
        self.package = package
        self.repairs = repairs

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.package:
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (each.find_spec(name, path) for each in later_finders)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _RepairingLoader(name, spec.loader.path, self.repairs)
        return spec


class _RepairingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, repairs: Sequence[Repair]) -> None:
        super().__init__(name, path)
        self.repairs = repairs

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for repair in self.repairs:
            repair()
