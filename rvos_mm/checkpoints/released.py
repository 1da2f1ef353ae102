"""The checkpoints that MTTR's, FTEA's and ReferFormer's authors released, under our names."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from torch import Tensor

from .pretrained_backbones import as_mmdet_swin

Weights = Mapping[str, Tensor]
Renames = list[tuple[str, str]]

# Every rule is applied in turn, to the start of the key.
_MTTR_RENAMES: Renames = [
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
_REFERFORMER_RENAMES: Renames = [
    (r'backbone\.downsamples\.(\d)', r'backbone.layers.\1.downsample'),
    (r'text_encoder', 'text_encoder.language_model'),
    (r'resizer\.fc', 'text_encoder.projection'),
    (r'resizer\.layer_norm', 'text_encoder.norm'),
    (r'input_proj\.3', 'neck.extra_convs.0'),
    (r'input_proj', 'neck.convs'),
    (r'(neck\.\w+\.\d)\.0', r'\1.conv'),
    (r'(neck\.\w+\.\d)\.1', r'\1.gn'),
    (r'fusion_module\.multihead_attn', 'early_fusion.attention'),
    (r'query_embed', 'transformer.query_embedding'),
    (r'class_embed', 'class_head.layers'),
    (r'bbox_embed', 'transformer.box_heads'),
    (r'controller', 'kernel_head'),
    (r'transformer\.decoder\.layers', 'transformer.decoder_layers'),
    (r'(transformer\.decoder_layers\.\d)\.self_attn', r'\1.self_attn.attn'),
    # Their decoder applies norm2 before norm1.
    (r'(transformer\.decoder_layers\.\d)\.norm2', r'\1.norms.0'),
    (r'(transformer\.decoder_layers\.\d)\.norm1', r'\1.norms.1'),
    *(
        (rf'pixel_decoder\.{theirs}_{i + 1}', f'mask_decoder.{ours}.{i}')
        for i in range(4)
        for theirs, ours in [('adapter', 'laterals'), ('cross_attn', 'blocks'), ('layer', 'convs')]
    ),
    (r'pixel_decoder\.mask_features', 'mask_decoder.output'),
    (r'(mask_decoder\.\w+\.\d)\.weight', r'\1.conv.weight'),
    (r'(mask_decoder\.\w+\.\d)\.norm', r'\1.gn'),
    (r'(mask_decoder\.blocks\.\d)\.self_attn', r'\1.self_attention'),
    (r'(mask_decoder\.blocks\.\d)\.multihead_attn', r'\1.text_attention'),
    (r'((?:transformer|mask_decoder)\..*)\.linear1', r'\1.ffn.layers.0.0'),
    (r'((?:transformer|mask_decoder)\..*)\.linear2', r'\1.ffn.layers.1'),
    *((rf'((?:transformer|mask_decoder)\..*)\.norm{i + 1}', rf'\1.norms.{i}') for i in range(3)),
]
# A buffer that transformers no longer stores, a profiler's counts, and second names of box heads.
_REDUNDANT = re.compile(r'\.position_ids$|total_(ops|params)$|^transformer\.decoder\.bbox_embed\.')
_BODY = 'backbone.0.body.'


class Release(NamedTuple):
    """A kind of released file, and shipped recipes that it fits. The last is for whole videos."""

    model_name: str
    configs: tuple[str, ...]

    @property
    def advice(self) -> str:
        fits = (f'configs/{self.model_name.lower()}/{name}.py' for name in self.configs)
        return f'It is a released {self.model_name} checkpoint: it fits {" or ".join(fits)}.'


def identify_release(checkpoint: Mapping[str, Any]) -> Release | None:
    """A released file stores no config, so it is known by a key that only its model has."""
    weights = _unwrapped(checkpoint)
    if 'spatial_decoder.lay1.weight' in weights:
        return Release('MTTR', ('mttr_swin-t_a2d', 'mttr_swin-t_ytvos'))
    if 'spatial_decoderv4.out_lay.weight' in weights:
        datasets = 'a2d', 'jhmdb', 'ytvos'
        return Release('FTEA', tuple(f'ftea_swin-t_{each}_authors' for each in datasets))
    if 'pixel_decoder.mask_features.weight' in weights:
        name = f'referformer_{_backbone_name(_body(weights))}'
        return Release('ReferFormer', (f'{name}_custom', f'{name}_ytvos'))
    return None


def convert_released(checkpoint: Mapping[str, Any], release: Release) -> dict[str, Tensor]:
    """Rename the weights. A key that no rule knows is kept, so that strict loading reports it."""
    weights = _unwrapped(checkpoint)
    if release.model_name != 'ReferFormer':
        return _renamed(weights, _MTTR_RENAMES)
    backbone = _backbone_name(body := _body(weights))
    if backbone.startswith('swin'):
        body = as_mmdet_swin(body)
    prefix = 'backbone.' if backbone.startswith('video') else 'backbone.image_model.'
    weights = {key: x for key, x in weights.items() if not key.startswith(_BODY)}
    return _renamed(weights | {prefix + key: x for key, x in body.items()}, _REFERFORMER_RENAMES)


def _unwrapped(checkpoint: Mapping[str, Any]) -> Weights:
    weights = checkpoint.get('model_state_dict', checkpoint.get('model'))
    return weights if isinstance(weights, Mapping) else checkpoint


def _body(weights: Weights) -> dict[str, Tensor]:
    return {key.removeprefix(_BODY): x for key, x in weights.items() if key.startswith(_BODY)}


def _backbone_name(body: Weights) -> str:
    if (patch_kernel := body.get('patch_embed.proj.weight')) is None:
        return 'r101' if 'layer3.22.conv1.weight' in body else 'r50'
    narrow = 's' if 'layers.2.blocks.17.norm1.weight' in body else 't'
    size = {128: 'b', 192: 'l'}.get(len(patch_kernel), narrow)
    return f'video-swin-{size}' if patch_kernel.dim() == 5 else f'swin-{size}'


def _renamed(weights: Weights, renames: Renames) -> dict[str, Tensor]:
    def rename(key: str) -> str:
        for pattern, replacement in renames:
            key = re.sub(rf'^{pattern}\b', replacement, key)
        return key

    return {rename(key): value for key, value in weights.items() if not _REDUNDANT.search(key)}
