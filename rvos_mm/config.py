"""Loading configs by path or by shipped name."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from mmengine.config import Config

from rvos_mm.errors import ConfigError
from rvos_mm.overrides import STAGES, apply_overrides
from rvos_mm.shipped import shipped_configs


def load_config(
    config: str | PathLike[str] | Config,
    cfg_options: Mapping[str, Any] | None = None,
    stages: Sequence[str] = STAGES,
) -> Config:
    """Read a config file or a shipped config, or copy a loaded one, and apply dotted overrides.

    Args:
        stages: Which of 'train', 'val' and 'test' will run. An override of ``data_root`` moves
            the dataset that they read.
    """
    loaded = deepcopy(config) if isinstance(config, Config) else _read(_find(config))
    apply_overrides(loaded, cfg_options or {}, stages)
    return loaded


def default_work_dir(config: Config) -> str:
    return str(Path('work_dirs', Path(config.filename or 'run').stem))


def _find(config: str | PathLike[str]) -> Path:
    if Path(config).is_file():
        return Path(config)
    if path := shipped_configs().get(str(config).removesuffix('.py')):
        return path
    similar = get_close_matches(Path(config).stem, shipped_configs(), n=4)
    hint = f' Similar names: {", ".join(similar)}.' if similar else ''
    raise ConfigError(
        f'{config} is neither a config file nor one that `rvos-mm models --all` lists.{hint}'
    )


def _read(path: Path) -> Config:
    if path.suffix not in ('.py', '.json', '.yaml', '.yml'):
        raise ConfigError(f'{path} is not a config. A config is a .py, .json or .yaml file.')
    try:
        return Config.fromfile(path)
    except (SyntaxError, FileNotFoundError, UnicodeError) as error:
        raise ConfigError(f'Cannot read the config {path}: {error}') from error
