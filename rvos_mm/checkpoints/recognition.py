"""Finding the config of a checkpoint that came without one."""

from collections.abc import Mapping
from typing import Any

from mmengine.config import Config

from rvos_mm.config import load_config
from rvos_mm.errors import CheckpointError

from .own_format import stored_config
from .portable_config import portable_config, unknown_names
from .released import identify_release
from .sources import Source, index_entry
from .text_encoder_files import FILES_KEY, unpack_text_encoder


def recognise(checkpoint: Mapping[str, Any], source: Source) -> tuple[Config, str]:
    """The model and test pipeline that go with a checkpoint, and a phrase on their origin."""
    if (stored := stored_config(checkpoint, source)) is not None:
        return _own_config(checkpoint, stored, source), "the checkpoint's own"
    if entry := index_entry(source):
        return load_config(entry.name), entry.name
    if release := identify_release(checkpoint):
        name = release.configs[-1]
        return load_config(name), f'{name} (assumed: a released file does not name its dataset)'
    raise CheckpointError(
        f'{source} holds no config, and is not a released MTTR, FTEA or ReferFormer checkpoint. '
        'Give its config.'
    )


def _own_config(checkpoint: Mapping[str, Any], stored: Mapping[str, Any], source: Source) -> Config:
    config = portable_config(stored)
    if unknown := unknown_names(config, allow_plugins=True):
        raise CheckpointError(
            f'The config inside {source} names {unknown[0]!r}, which is not part of rvos_mm, '
            'and building that could run code. If a module that you trust registers it, add '
            '--cfg-options custom_imports.imports=MODULE. Otherwise give a config file of your own.'
        )
    if files := checkpoint['rvos_mm'].get(FILES_KEY):
        folder = unpack_text_encoder(files, checkpoint['state_dict'], source)
        config['model']['text_encoder']['name'] = str(folder)
    return Config(config)
