"""A stand-in for RefCOCO: a small MTTR encoder learns which cells fit which words of a sentence.

The masks alone teach that too, but one attribute at a time, and after a wait that varies from
seed to seed by more than a quickstart lasts.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from rvos_mm.datasets.moving_shapes import ATTRIBUTES, describe
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import TextFeatures

from .labelled_clips import CLASSES, LabelledClips, cell_shares, classes_of
from .training import minimise

CLIPS = 1000
READINGS = 8  # of each sentence, which differ by the language model's dropout
PAIRS_PER_STEP = 48
RIDGE = 1e-3


def pretrain_fusion(
    model: Mapping[str, Any], backbone: nn.Module, clips: LabelledClips, steps: int
) -> dict[str, Tensor]:
    """Weights for the encoder of the config ``model``, and for the projections into it."""
    text_encoder = build_part(MODELS, model['text_encoder'])
    transformer = build_part(MODELS, model['transformer'])
    with torch.no_grad():
        cells, shown = _see(backbone, clips)
        words, said = _read(text_encoder)
        # A language model puts "left" very near "right". So each class gets a random code, and
        # both projections start by giving the codes of what a cell shows or a sentence says.
        width = text_encoder.projection.out_features
        codes = nn.init.orthogonal_(torch.empty(sum(CLASSES), width), gain=width**0.5)
        _fit(transformer.input_projection, cells.movedim(1, -1), shown @ codes)
        _fit(text_encoder.projection, words, (said @ codes)[:, None].expand(-1, words.shape[1], -1))
    matches = nn.Linear(width, len(ATTRIBUTES))

    def loss() -> Tensor:
        frames, sentences = (torch.randint(len(x), (PAIRS_PER_STEP,)) for x in (cells, words))
        text = _unpadded(text_encoder.norm(text_encoder.projection(words[sentences])))
        no_padding = torch.zeros_like(cells[frames, 0], dtype=torch.bool)
        memory, _ = transformer(cells[frames, None], no_padding, text)
        agreeing = (shown[frames] * said[sentences, None, None]).split(CLASSES, dim=-1)
        targets = torch.stack([each.sum(dim=-1) for each in agreeing], dim=-1)
        return F.binary_cross_entropy_with_logits(matches(memory[:, 0].movedim(1, -1)), targets)

    minimise(loss, [transformer.encoder, matches], steps, 'Pre-training the encoder')
    return {
        **text_encoder.projection.state_dict(prefix='text_encoder.projection.'),
        **transformer.input_projection.state_dict(prefix='transformer.input_projection.'),
        **transformer.encoder.state_dict(prefix='transformer.encoder.'),
    }


def _see(backbone: nn.Module, clips: LabelledClips) -> tuple[Tensor, Tensor]:
    """Many frames' coarsest maps (M, C, h, w), and each cell's shares (M, h, w, all classes)."""
    frames, labels = clips.batch(CLIPS)
    maps = torch.cat([backbone(some)[-1] for some in frames.split(50)]).transpose(1, 2)
    shares = torch.cat(cell_shares(labels, maps.shape[-1]), dim=-1)
    return maps.flatten(0, 1), shares.flatten(0, 1)


def _read(text_encoder: Any) -> tuple[Tensor, Tensor]:
    """All sentences' features (E, S, C), and a one for each class that they name (E, classes)."""
    kinds = READINGS * list(product(*ATTRIBUTES.values()))
    tokens = text_encoder.tokenizer(list(map(describe, kinds)), return_tensors='pt')
    classes = torch.tensor(list(map(classes_of, kinds))).T
    said = torch.cat(list(map(F.one_hot, classes, CLASSES)), dim=-1)
    return text_encoder.language_model(**tokens).last_hidden_state, said.float()


def _fit(layer: Any, inputs: Tensor, targets: Tensor) -> None:
    """Ridge regression: make a linear ``layer`` map ``inputs`` (..., C) to centred ``targets``."""
    inputs, targets = inputs.flatten(0, -2), targets.flatten(0, -2)
    centred = inputs - (mean := inputs.mean(dim=0))
    covariance = centred.T.cov(correction=0) + RIDGE * torch.eye(len(mean))
    weight = torch.linalg.solve(covariance, centred.T @ targets / len(centred)).T
    layer.weight.copy_(weight.reshape(layer.weight.shape))
    layer.bias.copy_(-weight @ mean)


def _unpadded(words: Tensor) -> TextFeatures:
    no_padding = torch.zeros_like(words[..., 0], dtype=torch.bool)
    return TextFeatures(words, torch.zeros_like(words), no_padding, words.mean(dim=1))
