"""Checkpoints to hand on: no training state, and no copy of an unchanged language model."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rvos_mm.errors import CheckpointError
from rvos_mm.registry import MODELS, build_part

from .own_format import SHAPES_KEY, config_as_data, stamp
from .portable_config import paths_in, portable_config
from .text_encoder_files import FILES_KEY, LANGUAGE_MODEL, pack_text_encoder

_PACKED = 'packed in the checkpoint'


def pretrained_text_weights(model: nn.Module) -> dict[str, Tensor]:
    """The weights that building ``model`` took from its language model's own files."""
    return {
        key: value
        for key, value in model.state_dict().items()
        if key.startswith(LANGUAGE_MODEL) and '.pooler.' not in key  # which may be random
    }


def weights_digest(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def text_digest(model: nn.Module) -> str:
    return weights_digest(value for _, value in sorted(pretrained_text_weights(model).items()))


def publishable(model: Any) -> dict[str, Any]:
    """A checkpoint of a model from ``init_model`` that names no path, and loads on any machine."""
    config, weights = portable_config(config_as_data(model.cfg)), model.state_dict()
    notes: dict[str, Any] = {SHAPES_KEY: model.trained_on_shapes}
    text_encoder = config['model']['text_encoder']
    if 'name' in text_encoder and Path(text_encoder['name']).is_dir():
        text_encoder['name'] = _PACKED
        notes[FILES_KEY] = pack_text_encoder(model.text_encoder)
    elif (digest := text_digest(model)) == _downloaded_digest(text_encoder):
        notes['language_model_digest'] = digest
        left_out = pretrained_text_weights(model)
        weights = {key: value for key, value in weights.items() if key not in left_out}
    if paths := paths_in(config):
        key, path = next(iter(paths.items()))
        raise CheckpointError(
            f'{key} is the local path {path}, which must not be published and would not work '
            f'elsewhere. Give it another value, as in --cfg-options {key}=VALUE.'
        )
    return dict(state_dict=weights, rvos_mm=stamp(config) | notes)


def _downloaded_digest(text_encoder: Mapping[str, Any]) -> str:
    return text_digest(nn.ModuleDict(dict(text_encoder=build_part(MODELS, text_encoder))))


def left_out_weights(
    model: nn.Module, checkpoint: Mapping[str, Any], source: object
) -> dict[str, Tensor]:
    """The model's own language model, if that is the very one that the checkpoint left out."""
    if (digest := checkpoint.get('rvos_mm', {}).get('language_model_digest')) is None:
        return {}
    if text_digest(model) != digest:
        name = checkpoint['rvos_mm']['config']['model']['text_encoder'].get('name')
        raise CheckpointError(
            f'{source} needs the unchanged weights of the text encoder {name}, but '
            'model.text_encoder.name gives others.'
        )
    return pretrained_text_weights(model)
