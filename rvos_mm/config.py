"""Loading configs by path or by shipped name."""

from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from mmengine.config import Config

from rvos_mm.compat.config_packages import CONFIG_DIR
from rvos_mm.errors import ConfigError


def shipped_configs() -> dict[str, Path]:
    """The configs that come with the package, by name."""
    return {path.stem: path for path in sorted(CONFIG_DIR.glob('[!_]*/**/*.py'))}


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
        raise ConfigError(
            f'{config} is neither a config file nor a shipped config '
            f'({", ".join(shipped_configs())}).'
        )
    loaded.merge_from_dict(dict(cfg_options or {}))
    return loaded
