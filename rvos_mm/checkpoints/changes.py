"""The differences between two configs, where spelling out a default is no difference."""

import inspect
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from mmengine.registry import Registry

from rvos_mm import registry

from .own_format import config_as_data

UNSET = 'unset'


class Change(NamedTuple):
    """One setting that differs. ``key`` is dotted, as ``--cfg-options`` takes it."""

    key: str
    then: Any
    now: Any

    def __str__(self) -> str:
        then, now = (x.get('type', x) if isinstance(x, Mapping) else x for x in self[1:])
        return f'{self.key} was {then} and is now {now}'


def config_changes(
    then: Any, now: Any, key: str = '', ignored: Collection[str] = ()
) -> list[Change]:
    """Compare two configs, or the same part of two.

    A setting that one side leaves out counts as the default of its type's constructor. A part
    whose type differs, or a list whose length does, is one change.

    Args:
        then: The earlier one. It may come from any file: no type that only it names is looked up.
        key: The dotted name of the part, such as 'model'.
        ignored: Names of settings to pass over at any depth, such as 'num_workers'.
    """
    return list(_compare(config_as_data(then), config_as_data(now), key, {*ignored, '_scope_'}))


def describe_changes(changes: list[Change], shown: int = 3) -> str:
    rest = [f'{len(changes) - shown} more'] if len(changes) > shown else []
    return '; '.join([*map(str, changes[:shown]), *rest])


def _compare(
    then: Any, now: Any, key: str, ignored: set[str], scope: str = registry.SCOPE
) -> Iterator[Change]:
    if then == now:
        return
    if isinstance(then, list) and isinstance(now, list) and _are_like_lists_of_parts(then, now):
        then, now = dict(enumerate(then)), dict(enumerate(now))
    if not (isinstance(then, dict) and isinstance(now, dict)):
        yield Change(key, then, now)
        return
    prefix, scope = f'{key}.' if key else '', now.get('_scope_', scope)
    if _full_type(then, scope) != _full_type(now, scope):
        yield Change(f'{prefix}type', then.get('type'), now.get('type'))
        return
    absent = UNSET if 'type' in now else None
    if kind := 'type' in now and _registered(_full_type(now, scope)):
        then, now = _spelt_out(then, kind), _spelt_out(now, kind)
    for name in {**then, **now}:
        if name != 'type' and name not in ignored:
            old, new = then.get(name, absent), now.get(name, absent)
            yield from _compare(old, new, f'{prefix}{name}', ignored, scope)


def _are_like_lists_of_parts(then: list[Any], now: list[Any]) -> bool:
    return len(then) == len(now) and all(isinstance(item, dict | list) for item in now)


def _full_type(part: dict[str, Any], scope: str) -> str:
    name = str(part.get('type'))
    return name if '.' in name or 'type' not in part else f'{part.get("_scope_", scope)}.{name}'


def _registered(full_type: str) -> type | None:
    """The class of this name in any of our registries, their parents or their siblings."""
    name = full_type.removeprefix(f'{registry.SCOPE}.')
    found = (each.get(name) for each in vars(registry).values() if isinstance(each, Registry))
    return next(filter(inspect.isclass, found), None)


def _spelt_out(part: dict[str, Any], kind: type) -> dict[str, Any]:
    arguments = registry.constructor_arguments(kind).values()
    defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
    part = config_as_data(defaults) | part
    if isinstance(arch := part.get('arch'), str):  # OpenMMLab's short name for a backbone's sizes
        part['arch'] = config_as_data(getattr(kind, 'arch_zoo', {}).get(arch.lower(), arch))
    return part
