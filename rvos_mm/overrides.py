"""Applying ``--cfg-options``. An override that would change nothing is refused by name."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.utils import import_modules_from_strings

from rvos_mm.errors import ConfigError

STAGES = ('train', 'val', 'test')

# The top-level keys that something reads. Any other is a variable of a config file, whose value
# was copied to where it is used when the file was read.
_READ = {
    *(f'{stage}_{part}' for stage in STAGES for part in ('cfg', 'dataloader')),
    *('model', 'data_preprocessor', 'val_evaluator', 'test_evaluator', 'data_root'),
    *('optim_wrapper', 'param_scheduler', 'auto_scale_lr', 'randomness'),
    *('load_from', 'resume', 'allow_mismatch', 'work_dir', 'experiment_name'),
    *('default_hooks', 'custom_hooks', 'visualizer', 'log_processor', 'log_level'),
    *('runner_type', 'default_scope', 'custom_imports', 'launcher', 'env_cfg'),
    *('model_wrapper_cfg', 'find_unused_parameters', 'sync_bn'),
    *('compile', 'activation_checkpointing', 'efficient_conv_bn_eval'),
    *('moving_shapes', 'ambiguous_shapes', 'pretraining', 'look_alike_videos'),  # generated data
}


def apply_overrides(config: Config, overrides: Mapping[str, Any], stages: Sequence[str]) -> None:
    """Set each dotted key of ``overrides`` in ``config``, for a command that runs ``stages``."""
    for key, value in overrides.items():
        _check_is_read(config, key)
        _open_path(config, key, value)
    if 'data_root' in overrides:  # first, so that the root given for one dataset wins
        _move_data(config, str(overrides['data_root']), stages)
    try:
        config.merge_from_dict(dict(overrides))
    except (TypeError, AttributeError) as error:
        raise ConfigError(f'Cannot apply the overrides {", ".join(overrides)}: {error}') from error
    import_plugins(overrides)


def import_plugins(overrides: Mapping[str, Any]) -> None:
    """Import the ``custom_imports`` that overrides name. mmengine reads only those of a file."""
    (alone := Config()).merge_from_dict(dict(overrides))
    try:
        import_modules_from_strings(**{'imports': None, **(alone.get('custom_imports') or {})})
    except ImportError as error:
        raise ConfigError(f'custom_imports: {error}. Is its folder on PYTHONPATH?') from error


def _check_is_read(config: Config, key: str) -> None:
    if (top := key.partition('.')[0]) in _READ:
        return
    name = key.rpartition('.')[2]
    namesakes = [
        found
        for found, _ in dotted_settings(config.to_dict())
        if found.partition('.')[0] in _READ and found.rpartition('.')[2] in (name, f'max_{name}')
    ]
    similar = namesakes[:4] or get_close_matches(top, _READ)
    reason = 'is only a variable of the config file' if top in config else 'is not a setting'
    hint = f' Did you mean {" or ".join(similar)}?' if similar else ''
    raise ConfigError(f'Overriding {key} would change nothing, because {top} {reason}.{hint}')


def _open_path(config: Config, key: str, value: Any) -> None:
    """Check that ``key`` leads through dicts and lists of dicts. A None on the way becomes one."""
    names = key.split('.')
    node: Any = config
    for depth, name in enumerate(names):
        reached, is_last = '.'.join(names[:depth]), depth == len(names) - 1
        if isinstance(node, Config | dict):
            if name not in node or (is_last and not isinstance(value, Mapping)):
                return
            if node[name] is None:
                node[name] = {}
            node = node[name]
        elif not (isinstance(node, list) and all(isinstance(x, Mapping | list) for x in node)):
            raise ConfigError(f'Cannot set {key}. Set {reached} as a whole; it is now {node!r}.')
        elif name.isdecimal() and int(name) < len(node):
            node = node[int(name)]
        else:
            raise ConfigError(
                f'Cannot set {key}, because {reached} is a list of {len(node)}. '
                f'Name an item by its number, as in {reached}.0.{names[-1]}.'
            )


def _move_data(config: Config, new_root: str, stages: Sequence[str]) -> None:
    """Point every dataset in the folder that ``stages`` read at ``new_root``."""
    loaders = {f'{stage}_dataloader': config.get(f'{stage}_dataloader') for stage in STAGES}
    roots = {
        key: Path(value) for key, value in dotted_settings(loaders) if key.endswith('.data_root')
    }
    used = {key: root for key, root in roots.items() if key.partition('_')[0] in stages}
    if len(set(used.values())) != 1:
        places = ', '.join(f'{key} (now {root})' for key, root in used.items())
        raise ConfigError(
            f'data_root stands for one dataset, but this run reads {len(set(used.values()))}. '
            f'Set RVOS_DATA to the folder that holds them all, or set each of these: {places}.'
        )
    config.merge_from_dict({key: new_root for key, root in roots.items() if root in used.values()})


def dotted_settings(node: Any, key: str = '') -> Iterator[tuple[str, Any]]:
    """Each dotted key of a config, with its value."""
    if isinstance(node, Mapping | list):
        for name, value in node.items() if isinstance(node, Mapping) else enumerate(node):
            yield from dotted_settings(value, f'{key}.{name}'.removeprefix('.'))
    elif node is not None:
        yield key, node
