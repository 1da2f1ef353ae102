"""The part of a config that travels with a checkpoint, and what in it would not work elsewhere."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rvos_mm.overrides import dotted_settings
from rvos_mm.registry import MODELS, SCOPE, TASK_UTILS, TRANSFORMS

# Other projects' parts that a stored config may name. None of them opens a file that it is given,
# or builds anything but the parts that its own `type` keys name. That rules out the wrappers of
# whole libraries, such as Albu, and RandomResize, whose `resize_type` may be any function.
_STOCK_NAMES = {
    *('FrozenBN', 'GN', 'LN', 'BN', 'BN3d', 'SyncBN', 'Conv3d', 'GELU', 'ReLU'),
    *('ResNet', 'ResNetV1d', 'ResNeXt', 'SwinTransformer', 'ResNet3d', 'ResNet3dSlowOnly'),
    *('ChannelMapper', 'CrossEntropyLoss', 'DiceLoss', 'FocalLoss', 'L1Loss', 'MSELoss'),
    *('Compose', 'RandomApply', 'RandomChoice', 'RandomOrder', 'TransformBroadcaster'),
    *('CenterCrop', 'FixScaleResize', 'FixShapeResize', 'Pad', 'RandomCrop', 'Resize', 'Rotate'),
    *('AutoContrast', 'Brightness', 'Color', 'ColorJitter', 'Contrast', 'Equalize', 'Invert'),
    *('PhotoMetricDistortion', 'Posterize', 'RandomGrayscale', 'Sharpness', 'Solarize'),
}
_SCOPES = (SCOPE, 'mmaction', 'mmcv', 'mmdet', 'mmengine')
_LOOKS_LIKE_A_PATH = re.compile(r'(/|~|\.\.?[/\\]|[A-Za-z]:[/\\]|file://).*|.*/.*\.[a-z]+')


def portable_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The model and the test pipeline. A trained model has no use for its initial weights."""
    dataset = (config.get('test_dataloader') or {}).get('dataset', {})
    loader = dict(dataset=dict(pipeline=dataset.get('pipeline', [])))
    return _without_initial_weights(dict(model=config['model'], test_dataloader=loader))


def unknown_names(config: Mapping[str, Any], *, allow_plugins: bool) -> list[str]:
    """The types and scopes that are neither ours nor known to be harmless.

    mmengine imports and calls whatever a config names, be it ``os.system``.

    Args:
        allow_plugins: Whether parts that this process has added to our registries count as ours.
    """
    ours = set()
    for registry in (MODELS, TASK_UTILS, TRANSFORMS):
        registry.import_from_location()
        for name, part in registry.module_dict.items():
            if allow_plugins or part.__module__.startswith(f'{SCOPE}.'):
                ours |= {name, f'{SCOPE}.{name}'}
    stock = _STOCK_NAMES | {f'{scope}.{name}' for scope in _SCOPES for name in _STOCK_NAMES}
    known = {'type': ours | stock, '_scope_': set(_SCOPES)}
    found = ((key.rpartition('.')[2], str(value)) for key, value in dotted_settings(config))
    return sorted({name for kind, name in found if kind in known and name not in known[kind]})


def paths_in(config: Mapping[str, Any]) -> dict[str, str]:
    """The settings that name a file or a folder of this machine, by dotted key."""
    return {
        key: value
        for key, value in dotted_settings(config)
        if isinstance(value, str) and _is_path(value)
    }


def _is_path(text: str) -> bool:
    # A bare word such as 'masks' is a setting's value, even if a folder here has that name.
    exists = bool({'/', '.'} & set(text)) and len(text) < 256 and Path(text).exists()
    return exists or (
        '://' not in text.removeprefix('file://') and bool(_LOOKS_LIKE_A_PATH.fullmatch(text))
    )


def _without_initial_weights(value: Any) -> Any:
    if isinstance(value, Mapping):
        skipped = ('init_cfg', 'pretrained')
        return {key: _without_initial_weights(x) for key, x in value.items() if key not in skipped}
    return list(map(_without_initial_weights, value)) if isinstance(value, list | tuple) else value
