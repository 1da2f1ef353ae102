"""Finding the config of a checkpoint that came without one."""

from collections.abc import Iterator, Mapping
from typing import Any

from mmengine.config import Config

from rvos_mm.config import load_config
from rvos_mm.errors import CheckpointError
from rvos_mm.registry import MODELS, TASK_UTILS, TRANSFORMS

from .own_format import stored_config
from .released import convert_released

# The scopes and the other projects' parts that the shipped models are made of.
_KNOWN_NAMES = {
    *('rvos_mm', 'mmdet', 'ResNet', 'FrozenBN', 'GN', 'LN', 'BN', 'GELU', 'ReLU'),
    *(f'mmdet.{name}' for name in ('ChannelMapper', 'DiceLoss', 'FocalLoss', 'SwinTransformer')),
}


def recognise(checkpoint: Mapping[str, Any], source: object) -> tuple[Config, str]:
    """The model and test pipeline that go with a checkpoint, and a phrase on their origin."""
    if (stored := stored_config(checkpoint, source)) is not None:
        loader = stored.get('test_dataloader') or dict(dataset=dict(pipeline=[]))
        pipeline = dict(dataset=dict(pipeline=loader['dataset'].get('pipeline', [])))
        parts = _without_init(dict(model=stored['model'], test_dataloader=pipeline))
        # mmengine imports and calls whatever a config names, be it os.system.
        if unknown := [name for name in _names(parts) if not _is_known(name)]:
            raise CheckpointError(
                f'The config inside {source} names {unknown[0]!r}, which is no part of rvos_mm, '
                'and building that could run code. Give a config file of your own.'
            )
        return Config(parts), "the checkpoint's own"
    if released := convert_released(checkpoint):
        name = released.configs[-1]
        return load_config(name), f'{name} (assumed: a released file does not name its dataset)'
    raise CheckpointError(
        f'{source} holds no config, and is no released MTTR, FTEA or ReferFormer checkpoint. '
        'Give its config.'
    )


def _without_init(value: Any) -> Any:
    """Initial weights are of no use to a trained model, and may name files to download."""
    if isinstance(value, Mapping):
        skipped = ('init_cfg', 'pretrained')
        return {key: _without_init(x) for key, x in value.items() if key not in skipped}
    return list(map(_without_init, value)) if isinstance(value, list | tuple) else value


def _names(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from (value[key] for key in ('type', '_scope_') if key in value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _names(item)


def _is_known(name: Any) -> bool:
    ours = MODELS, TASK_UTILS, TRANSFORMS
    for registry in ours:
        registry.import_from_location()
    return isinstance(name, str) and (
        name in _KNOWN_NAMES
        or any(name.removeprefix('rvos_mm.') in registry.module_dict for registry in ours)
    )
