"""Building a model that is ready for inference."""

import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any

import torch
from mmengine.config import Config

from rvos_mm.checkpoints import load_checkpoint, read_weights_file, recognise, trained_on_shapes
from rvos_mm.config import load_config
from rvos_mm.devices import usable_device
from rvos_mm.errors import ConfigError
from rvos_mm.models import ReferringDetector
from rvos_mm.overrides import import_plugins
from rvos_mm.registry import MODELS, build_part

File = str | PathLike[str]


def init_model(
    config: File | Config | None,
    checkpoint: File | None = None,
    device: str | torch.device | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> ReferringDetector:
    """Build a detector in eval mode.

    Its ``cfg`` is its config, ``recipe`` says where that came from, and ``trained_on_shapes``
    whether its weights know only generated shapes.

    Args:
        config: A config, its file, or the name of a shipped one. None takes the checkpoint's.
        checkpoint: A file of ours or a released one, a link to one, or a name that
            ``rvos-mm models`` lists.
        device: By default the GPU, if there is one.
        cfg_options: Overrides by dotted key, such as ``{'model.test_cfg.window': 16}``.
    """
    device = usable_device(device)
    import_plugins(cfg_options or {})  # a checkpoint's own config may name only what is registered
    if config is not None:
        recipe = str((config.filename or 'as given') if isinstance(config, Config) else config)
        cfg = load_config(config, cfg_options)  # a mistake in it is told before any download
        content = {} if checkpoint is None else read_weights_file(checkpoint)
    elif checkpoint is not None:
        content = read_weights_file(checkpoint)
        config, recipe = recognise(content, checkpoint)
        cfg = load_config(config, cfg_options)
    else:
        raise ConfigError('Give a config, a checkpoint or both.')

    model = build_part(MODELS, cfg.model)
    if checkpoint is None:
        warnings.warn('No checkpoint was given, so the weights are random.', stacklevel=2)
    else:
        load_checkpoint(model, content, checkpoint, cfg)
    model.trained_on_shapes = trained_on_shapes(content, checkpoint)
    if model.trained_on_shapes:
        recipe += ' (trained on generated shapes)'
    model.compile_hot_modules(cfg.get('compile'))
    model.cfg, model.recipe = cfg, recipe
    return model.to(device).eval()
