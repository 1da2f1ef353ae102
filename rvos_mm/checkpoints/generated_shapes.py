"""Telling checkpoints that know only generated shapes, such as the quickstart's, from real ones."""

from collections.abc import Mapping
from typing import Any

from rvos_mm.config import load_config
from rvos_mm.shipped import DEFAULT_WEIGHTS

from .changes import config_changes
from .own_format import SHAPES_KEY, stored_config

SHAPES_NOTE = (
    'was trained on generated shapes. On real video its masks and scores mean nothing: '
    f'use released weights for that, such as {DEFAULT_WEIGHTS}.'
)

# The key of a config that sets up each generator, and the type of dataset that reads its files.
_GENERATORS = {'moving_shapes': 'A2DSentencesDataset', 'ambiguous_shapes': 'RefYouTubeVOSDataset'}
_QUICKSTART_CONFIGS = ('ftea_tiny_shapes', 'referformer_tiny_pairs')


def trained_on_shapes(checkpoint: Mapping[str, Any], source: object) -> bool:
    if (config := stored_config(checkpoint, source)) is None:
        return False
    if SHAPES_KEY in checkpoint['rvos_mm']:
        return checkpoint['rvos_mm'][SHAPES_KEY]
    # The data that 0.1.0 generated has no marker, so its checkpoints are known by their config.
    if loader := config.get('train_dataloader'):
        dataset = str(loader['dataset'].get('type')).removeprefix('rvos_mm.')
        return any(config.get(key) and dataset == reader for key, reader in _GENERATORS.items())
    # A file that 0.1.0 published says nothing of its data, but the toy backbones give it away.
    backbone = config['model'].get('backbone')
    return any(
        not config_changes(backbone, load_config(name).model.backbone)
        for name in _QUICKSTART_CONFIGS
    )
