"""Starting a backbone from Kinetics or ImageNet weights."""

import re
from typing import Any

from torch import Tensor

from rvos_mm.errors import CheckpointError

from .files import read_weights_file
from .init_cfg import pretrained_entry
from .strict import load_strictly

# Tables that follow from the window's size.
_COMPUTED = ('relative_position_index', 'attn_mask')


def load_pretrained_swin(backbone: Any, source: str) -> None:
    """Fill every parameter of ``backbone`` from a Video Swin file, or an ImageNet Swin file."""
    options = pretrained_entry(backbone.init_cfg)
    weights = _read_backbone(source, options.get('prefix'))
    if (patch_kernel := weights.get('patch_embed.proj.weight')) is not None:
        if patch_kernel.dim() == 4:
            weights = _inflate(weights, window_frames=backbone.layers[0].window_size[0])
        else:
            # The kernel spanned two frames. Its sum gives the same response to a still video.
            weights['patch_embed.proj.weight'] = patch_kernel.sum(dim=2, keepdim=True)

    last = len(backbone.layers) - 1
    unused = [
        f'layers.{last}.downsample.*',
        f'layers.[{last + 1}-9].*',
        'norm*',
        'head.*',
        'cls_head.*',
    ]
    new = [*(f'*.{name}' for name in _COMPUTED), *options.get('allow_missing', ())]
    load_strictly(backbone, weights, source, {'extra': unused, 'missing': new})


def load_pretrained_image_model(model: Any, source: str) -> None:
    """Fill an mmdet backbone from a classifier: torchvision's, timm's or the Swin authors'."""
    options = pretrained_entry(getattr(model, 'init_cfg', None))
    weights = _read_backbone(source, options.get('prefix'))
    new = ['*.num_batches_tracked', '*.relative_position_index', *options.get('allow_missing', ())]
    if 'patch_embed.proj.weight' in weights:
        weights = as_mmdet_swin(weights)
        new.append('norm[0-3].*')  # a classifier normalises only its last stage
    unused = ['fc.*', 'head.*', 'norm.*', '*.num_batches_tracked']
    load_strictly(model, weights, source, {'extra': unused, 'missing': new})
    model.is_init = True


def as_mmdet_swin(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The Swin authors' weights under mmdet's names, and in its order of merged patches."""
    from mmdet.models.backbones.swin import swin_converter  # takes seconds to import

    return {key.removeprefix('backbone.'): value for key, value in swin_converter(weights).items()}


def _read_backbone(source: str, prefix: str | None) -> dict[str, Tensor]:
    try:
        checkpoint = read_weights_file(source)
    except CheckpointError as error:
        raise CheckpointError(
            f'{error}\nIt is named by model.backbone.pretrained, or an init_cfg.'
        ) from error
    content = checkpoint.get('state_dict', checkpoint.get('model', checkpoint))
    if prefix:
        prefix = f'{prefix.removesuffix(".")}.'
    else:
        prefix = 'backbone.' if any(key.startswith('backbone.') for key in content) else ''
    weights = {
        key.removeprefix(prefix): value
        for key, value in content.items()
        if key.startswith(prefix) and isinstance(value, Tensor) and not key.endswith(_COMPUTED)
    }
    if 'layers.0.downsample.norm.weight' in weights:
        return weights
    # timm's Swin merges patches at the start of a stage, all others at the end of the one before.
    return {
        re.sub(
            r'(?<=^layers\.)\d(?=\.downsample)', lambda stage: str(int(stage[0]) - 1), key
        ): value
        for key, value in weights.items()
    }


def _inflate(weights: dict[str, Tensor], window_frames: int) -> dict[str, Tensor]:
    """Make image weights treat every frame alike."""
    inflated = {}
    for key, value in weights.items():
        if key == 'patch_embed.proj.weight':
            value = value.unsqueeze(2)
        elif key.endswith('relative_position_bias_table'):
            value = value.repeat(2 * window_frames - 1, 1)
        inflated[key] = value
    return inflated
