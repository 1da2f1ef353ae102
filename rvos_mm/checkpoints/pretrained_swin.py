"""Starting Video Swin from Kinetics or ImageNet weights."""

import re

from torch import Tensor, nn

from rvos_mm.errors import CheckpointError

from .files import read_weights_file
from .strict import load_strictly

# Tables that follow from the window's size.
_COMPUTED = ('relative_position_index', 'attn_mask')


def load_pretrained_swin(backbone: nn.Module, source: str) -> None:
    """Fill every parameter of ``backbone`` from a Video Swin file, or a Swin file of timm's."""
    try:
        checkpoint = read_weights_file(source)
    except CheckpointError as error:
        raise CheckpointError(f'{error} It is named by model.backbone.pretrained.') from error

    weights = {
        key.removeprefix('backbone.'): value
        for key, value in checkpoint.get('state_dict', checkpoint).items()
        if isinstance(value, Tensor) and not key.endswith(_COMPUTED)
    }
    if (patch_kernel := weights.get('patch_embed.proj.weight')) is not None:
        if patch_kernel.dim() == 4:
            weights = _inflate(
                weights, window_frames=backbone.get_submodule('layers.0').window_size[0]
            )
        else:
            # The kernel spanned two frames. Its sum gives the same response to a still video.
            weights['patch_embed.proj.weight'] = patch_kernel.sum(dim=2, keepdim=True)

    last = len(backbone.get_submodule('layers')) - 1
    unused = [
        f'layers.{last}.downsample.*',
        f'layers.[{last + 1}-9].*',
        'norm*',
        'head.*',
        'cls_head.*',
    ]
    computed = [f'*.{name}' for name in _COMPUTED]
    load_strictly(backbone, weights, source, {'extra': unused, 'missing': computed})


def _inflate(weights: dict[str, Tensor], window_frames: int) -> dict[str, Tensor]:
    """Make image weights treat every frame alike."""
    inflated = {}
    for key, value in weights.items():
        if key == 'patch_embed.proj.weight':
            value = value.unsqueeze(2)
        elif key.endswith('relative_position_bias_table'):
            value = value.repeat(2 * window_frames - 1, 1)
        # timm merges patches at the start of a stage, Video Swin at the end of the one before.
        key = re.sub(r'\d(?=\.downsample)', lambda stage: str(int(stage[0]) - 1), key)
        inflated[key] = value
    return inflated
