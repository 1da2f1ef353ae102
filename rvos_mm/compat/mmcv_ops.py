"""``mmdet.models`` imports ``mmcv._ext``, the compiled part that mmcv-lite does not have."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any, NoReturn

EXTENSION = 'mmcv._ext'


class MissingOps(ModuleType):
    """Has every op, and each one raises when it is called."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith('__'):
            raise AttributeError(name)

        def missing_op(*args: Any, **kwargs: Any) -> NoReturn:
            raise NotImplementedError(
                f"mmcv's compiled op {name!r} is not part of mmcv-lite. To use it, replace "
                'mmcv-lite with a full build of mmcv 2.1.'
            )

        return missing_op


def install_stand_in() -> None:
    if find_spec(EXTENSION) is None:
        stand_in = MissingOps(EXTENSION)
        # With no loader, mmengine's and mmcv's tests for compiled ops still answer "absent".
        stand_in.__spec__ = ModuleSpec(EXTENSION, loader=None)
        sys.modules[EXTENSION] = stand_in
