"""Loading configs by path or by shipped name."""

from collections.abc import Mapping
from copy import deepcopy
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from mmengine.config import Config

import rvos_mm.compat  # noqa: F401  (it resolves `_base_ = 'package::path'`)
from rvos_mm.errors import ConfigError
from rvos_mm.shipped import shipped_configs


def load_config(
    config: str | PathLike[str] | Config, cfg_options: Mapping[str, Any] | None = None
) -> Config:
    """Read a config file or a shipped config, or copy a loaded one, and apply dotted overrides."""
    if isinstance(config, Config):
        loaded = deepcopy(config)
    elif Path(config).is_file():
        loaded = Config.fromfile(str(config))
    elif path := shipped_configs().get(str(config).removesuffix('.py')):
        loaded = Config.fromfile(path)
    else:
        similar = get_close_matches(Path(config).stem, shipped_configs(), n=4)
        hint = f' Similar names: {", ".join(similar)}.' if similar else ''
        raise ConfigError(
            f'{config} is neither a config file nor one that `rvos-mm models --all` lists.{hint}'
        )
    loaded.merge_from_dict(dict(cfg_options or {}))
    return loaded
