"""Our checkpoints: mmengine's layout as plain data, with a format version and the config."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from torch import Tensor

from rvos_mm import __version__
from rvos_mm.errors import CheckpointError
from rvos_mm.overrides import dotted_settings
from rvos_mm.shipped import SHAPES_MARKER

FORMAT_VERSION = 1
SHAPES_KEY = 'trained_on_shapes'


def stamp_checkpoint(checkpoint: dict[str, Any], config: Config) -> None:
    """Bring a checkpoint that mmengine is about to save into our format, in place."""
    # mmengine's log history pickles functions, so no safe loader could open it.
    hub = checkpoint['message_hub']
    hub.update(log_scalars={}, resumed_keys=dict.fromkeys(hub['runtime_info'], True))
    checkpoint.update(_plain(checkpoint))
    checkpoint['rvos_mm'] = stamp(config.to_dict())
    settings = dotted_settings(config.get('train_dataloader'))
    roots = [value for key, value in settings if key.endswith('.data_root')]
    if roots and all(Path(root, SHAPES_MARKER).is_file() for root in roots):
        checkpoint['rvos_mm'][SHAPES_KEY] = True


def stamp(config: Mapping[str, Any]) -> dict[str, Any]:
    """What each of our checkpoints holds under the key ``rvos_mm``."""
    return {
        'format_version': FORMAT_VERSION,
        'package_version': __version__,
        'config': config_as_data(config),
    }


def stored_config(checkpoint: Mapping[str, Any], source: object) -> dict[str, Any] | None:
    """The config inside one of our checkpoints; None for anybody else's."""
    if (ours := checkpoint.get('rvos_mm')) is None:
        return None
    if ours['format_version'] > FORMAT_VERSION:
        raise CheckpointError(
            f'{source} has checkpoint format {ours["format_version"]}, but this rvos_mm reads '
            f'up to format {FORMAT_VERSION}. Upgrade rvos_mm.'
        )
    return ours['config']


def config_as_data(config: Any) -> Any:
    """A config in JSON's types, which can be stored and compared without running it."""
    plain = config.to_dict() if isinstance(config, Config) else config
    return json.loads(json.dumps(plain, default=str))


def _plain(value: Any) -> Any:
    """Replace config containers and NumPy values by built-in ones, at any depth."""
    if isinstance(value, Tensor | Counter):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value
