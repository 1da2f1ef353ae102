"""Checkpoints to hand on: no training state, and no copy of an unchanged language model."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from mmengine.config import Config
from torch import Tensor, nn

from rvos_mm.errors import CheckpointError

from .own_format import config_as_data, stamp

_LANGUAGE_MODEL = 'text_encoder.language_model.'


def pretrained_text_weights(model: nn.Module) -> dict[str, Tensor]:
    """The weights that building ``model`` took from its language model's own files."""
    return {
        key: value
        for key, value in model.state_dict().items()
        if key.startswith(_LANGUAGE_MODEL) and '.pooler.' not in key  # which may be random
    }


def weights_digest(tensors: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for tensor in tensors:
        digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def text_digest(model: nn.Module) -> str:
    return weights_digest(value for _, value in sorted(pretrained_text_weights(model).items()))


def publishable(model: nn.Module, config: Config, pretrained_digest: str) -> dict[str, Any]:
    """A checkpoint of ``model``, given the :func:`text_digest` that it had before loading."""
    kept = config_as_data(config.to_dict())
    kept['model']['backbone']['pretrained'] = None  # not needed, and perhaps a private path
    pipeline = kept['test_dataloader']['dataset']['pipeline']
    ours = stamp(dict(model=kept['model'], test_dataloader=dict(dataset=dict(pipeline=pipeline))))
    weights = model.state_dict()
    if text_digest(model) == pretrained_digest:
        ours['language_model_digest'] = pretrained_digest
        left_out = pretrained_text_weights(model)
        weights = {key: value for key, value in weights.items() if key not in left_out}
    return dict(state_dict=weights, rvos_mm=ours)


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
