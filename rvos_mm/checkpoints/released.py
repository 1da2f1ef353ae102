"""The checkpoints that MTTR's and FTEA's authors released, under our names."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from torch import Tensor

# Every rule is applied in turn, to the start of the key.
_RENAMES = [
    (r'backbone\.downsamples\.(\d)', r'backbone.layers.\1.downsample'),
    (r'transformer\.text_encoder', 'text_encoder.language_model'),
    (r'transformer\.txt_proj\.fc', 'text_encoder.projection'),
    (r'transformer\.txt_proj\.layer_norm', 'text_encoder.norm'),
    (r'vid_embed_proj', 'transformer.input_projection'),
    (r'obj_queries', 'transformer.query_embedding'),
    (r'(transformer\.\w+\.layers\.\d+)\.self_attn', r'\1.self_attn.attn'),
    (r'(transformer\.\w+\.layers\.\d+)\.multihead_attn', r'\1.cross_attn.attn'),
    (r'(transformer\.\w+\.layers\.\d+)\.linear1', r'\1.ffn.layers.0.0'),
    (r'(transformer\.\w+\.layers\.\d+)\.linear2', r'\1.ffn.layers.1'),
    *((rf'(transformer\.\w+\.layers\.\d+)\.norm{i + 1}', rf'\1.norms.{i}') for i in range(3)),
    (r'transformer\.decoder\.norm', 'transformer.decoder.post_norm'),
    (r'instance_kernels_head', 'kernel_head'),
    (r'is_referred_head', 'reference_head'),
    (r'spatial_decoder(v4)?\.out_lay', 'mask_decoder.output'),
    # MTTR's decoder
    *(
        (rf'spatial_decoder\.{theirs}{number}', f'mask_decoder.{block}.{ours}')
        for number, block in enumerate(['stem.0', 'stem.1', 'blocks.0', 'blocks.1'], start=1)
        for theirs, ours in [('lay', 'conv'), ('gn', 'gn')]
    ),
    *((rf'spatial_decoder\.adapter{i + 1}', f'mask_decoder.laterals.{i}') for i in range(2)),
    # FTEA's decoder and loss
    *((rf'spatial_decoderv4\.block{i + 1}', f'mask_decoder.blocks.{i}') for i in range(2)),
    (r'(mask_decoder\.blocks\.\d)\.conv_q', r'\1.attention.query'),
    (r'(mask_decoder\.blocks\.\d)\.conv_k', r'\1.attention.key'),
    (r'(mask_decoder\.blocks\.\d)\.conv_mask', r'\1.attention.gate'),
    (r'(mask_decoder\.blocks\.\d)\.conv_v', r'\1.value'),
    (r'(mask_decoder\.blocks\.\d)\.conv_mlp\.conv1', r'\1.ffn.expand'),
    (r'(mask_decoder\.blocks\.\d)\.conv_mlp\.conv2', r'\1.ffn.reduce'),
    (r'(mask_decoder\.blocks\.\d)\.conv_mlp\.norm', r'\1.ffn_norm'),
    (r'loss_mat', 'criterion.loss_diversity.weight'),
]
# The numbers 0 to 513, which transformers no longer stores.
_OBSOLETE = 'transformer.text_encoder.embeddings.position_ids'

# A file stores no config, so it is recognised by a key that only its model has.
_MODELS = {
    'spatial_decoder.lay1.weight': ('MTTR', 'configs/mttr/mttr_swin-t_a2d.py'),
    'spatial_decoderv4.out_lay.weight': ('FTEA', 'configs/ftea/ftea_swin-t_a2d_authors.py'),
}


class ReleasedWeights(NamedTuple):
    weights: dict[str, Tensor]
    model_name: str
    config: str


def convert_released(checkpoint: Mapping[str, Any]) -> ReleasedWeights | None:
    """Rename the weights of a released checkpoint, wrapped or bare; None if it is not one.

    A key that no rule knows is kept, so that strict loading reports it.
    """
    weights = checkpoint.get('model_state_dict', checkpoint)
    for telltale, (model_name, config) in _MODELS.items():
        if telltale in weights:
            renamed = {_rename(key): value for key, value in weights.items() if key != _OBSOLETE}
            return ReleasedWeights(renamed, model_name, config)
    return None


def _rename(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(rf'^{pattern}\b', replacement, key)
    return key
