"""Choosing where a model runs."""

import torch

from rvos_mm.errors import ConfigError


def usable_device(device: str | torch.device | None) -> torch.device:
    """The ``device``, if torch can use it. By default it is the GPU, if there is one."""
    device = device or ('cuda' if torch.cuda.is_available() else 'cpu')
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise ConfigError(f'The device {device!r} cannot be used: {reason}') from error
