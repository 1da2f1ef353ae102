"""Turning a config whose parts do not fit each other into an error that names the part."""

from collections.abc import Callable
from functools import wraps
from traceback import walk_tb
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakSet

import torch
from torch import nn

from rvos_mm.errors import ConfigError

Detector = TypeVar('Detector', bound=nn.Module)
Arguments = ParamSpec('Arguments')
Result = TypeVar('Result')

_MISFITS = (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError)


def required(detector: nn.Module, key: str, attribute: str) -> Any:
    """An ``attribute`` that the detector needs of its part ``key``."""
    if not hasattr(part := detector.get_submodule(key), attribute):
        raise ConfigError(
            f'model.{key} is a {type(part).__name__}, which does not fit '
            f'{type(detector).__name__}: it has no {attribute}.'
        )
    return getattr(part, attribute)


def names_misfits(
    method: Callable[Concatenate[Detector, Arguments], Result],
) -> Callable[Concatenate[Detector, Arguments], Result]:
    """Blame the config when a part fails, until the detector has once run ``method`` through.

    Whether two parts agree on their channels and arguments shows only when they meet.
    """
    proven = WeakSet[nn.Module]()

    @wraps(method)
    def checked(detector: Detector, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            result = method(detector, *args, **kwargs)
        except _MISFITS as error:
            if detector in proven or _is_out_of_memory(error):
                raise
            if (message := _describe(error, detector)) is None:
                raise
            raise ConfigError(message) from error
        proven.add(detector)
        return result

    return checked


def _is_out_of_memory(error: Exception) -> bool:
    """The CPU's allocator has no type of its own for that."""
    return isinstance(error, torch.OutOfMemoryError) or "can't allocate memory" in str(error)


def _describe(error: Exception, detector: nn.Module) -> str | None:
    """Name the part within which ``error`` arose. None if it arose outside the detector."""
    keys = {id(part): key for key, part in detector.named_children()}
    stack = [(frame, line) for frame, line in walk_tb(error.__traceback__)]
    owners = [frame.f_locals.get('self') for frame, _ in stack]
    if part := [owner for owner in owners if id(owner) in keys]:
        culprit = f'model.{keys[id(part[0])]} is a {type(part[0]).__name__}, which does not fit'
        culprit += ' the other parts or the input'
    elif owners[-1] is detector:
        culprit = f'The parts of this {type(detector).__name__} do not fit each other'
    else:
        return None
    frame, line = next(
        (frame, line)
        for frame, line in reversed(stack)
        if not frame.f_globals.get('__name__', '').startswith('torch.')
    )
    return f'{culprit}: {error} ({frame.f_code.co_filename}, line {line}).'
