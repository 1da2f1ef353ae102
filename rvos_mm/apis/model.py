"""Building a model that is ready for inference."""

import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any

import torch
from mmengine.config import Config

from rvos_mm.checkpoints import load_checkpoint
from rvos_mm.config import load_config
from rvos_mm.models import ReferringDetector
from rvos_mm.registry import MODELS, build_part


def init_model(
    config: str | PathLike[str] | Config,
    checkpoint: str | PathLike[str] | None = None,
    device: str | torch.device | None = None,
    cfg_options: Mapping[str, Any] | None = None,
) -> ReferringDetector:
    """Build a detector in eval mode.

    Args:
        config: A config, its file, or the name of a shipped one.
        checkpoint: One of ours, or a released one as downloaded.
        device: By default the GPU, if there is one.
        cfg_options: Overrides by dotted key, such as ``{'model.test_cfg.window': 16}``.
    """
    config = load_config(config, cfg_options)
    model = build_part(MODELS, config.model)
    if checkpoint is None:
        warnings.warn('No checkpoint was given, so the weights are random.', stacklevel=2)
    else:
        load_checkpoint(model, checkpoint, config)
    model.cfg = config
    return model.to(device or ('cuda' if torch.cuda.is_available() else 'cpu')).eval()
