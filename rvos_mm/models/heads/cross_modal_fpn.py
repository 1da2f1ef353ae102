"""ReferFormer's mask decoder."""

from collections.abc import Sequence

import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmcv.cnn.bricks.transformer import FFN
from mmdet.models.layers import SinePositionalEncoding
from mmengine.model import caffe2_xavier_init
from torch import Tensor, nn

from rvos_mm.errors import DataError
from rvos_mm.models.layers.detr_parts import ffn_config, xavier_init_matrices
from rvos_mm.models.layers.text_attention import TextAttention
from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures, padding_of


@MODELS.register_module()
class CrossModalFPN(nn.Module):
    """A top-down pyramid in which each level first attends to its whole clip and to the text.

    Args:
        in_channels: Channels of the finest map, which comes straight from the backbone.
        reductions: By how much each level shrinks for its self-attention, finest first.
    """

    def __init__(
        self,
        in_channels: int,
        embed_dims: int = 256,
        reductions: Sequence[int] = (8, 4, 2, 1),
        num_heads: int = 8,
        feedforward_channels: int = 2048,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        norm = dict(type='GN', num_groups=8)
        self.laterals = nn.ModuleList(
            ConvModule(channels, embed_dims, 1, norm_cfg=norm, act_cfg=None, bias=False)
            for channels in [in_channels] + [embed_dims] * (len(reductions) - 1)
        )
        self.blocks = nn.ModuleList(
            _CrossModalBlock(embed_dims, reduction, num_heads, feedforward_channels, dropout)
            for reduction in reductions
        )
        self.convs = nn.ModuleList(
            ConvModule(embed_dims, embed_dims, 3, padding=1, norm_cfg=norm, bias=False)
            for _ in reductions
        )
        self.output = nn.Conv2d(embed_dims, embed_dims, kernel_size=3, padding=1)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                caffe2_xavier_init(module)

    def forward(self, levels: Sequence[Tensor], padding_mask: Tensor, text: TextFeatures) -> Tensor:
        """Decode ``levels`` (E, K, ·, h, w), finest first, into (E * K, C, h, w) at the finest."""
        above = None
        for index in reversed(range(len(self.blocks))):
            level = levels[index]
            x = self.laterals[index](level.flatten(0, 1)).unflatten(0, level.shape[:2])
            x = self.blocks[index](x, padding_of(level, padding_mask), text).flatten(0, 1)
            if above is not None:
                x = x + F.interpolate(above, x.shape[2:], mode='nearest')
            above = self.convs[index](x)
        return self.output(above)


class _CrossModalBlock(nn.Module):
    def __init__(
        self,
        embed_dims: int,
        reduction: int,
        num_heads: int,
        feedforward_channels: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.reduction = reduction
        self.positional_encoding = SinePositionalEncoding(
            embed_dims // 2, normalize=True, offset=-0.5
        )
        self.self_attention = nn.MultiheadAttention(
            embed_dims, num_heads, dropout, batch_first=True
        )
        self.text_attention = TextAttention(embed_dims, num_heads, dropout)
        self.ffn = FFN(**ffn_config(embed_dims, feedforward_channels, dropout))
        self.norms = nn.ModuleList(nn.LayerNorm(embed_dims) for _ in range(3))
        self.dropout = nn.Dropout(dropout)
        xavier_init_matrices(self)

    def forward(self, maps: Tensor, padding: Tensor, text: TextFeatures) -> Tensor:
        """Update ``maps`` (E, K, C, h, w), whose ``padding`` is (E, h, w)."""
        positions = self.positional_encoding(padding)[:, None]
        x = (maps + self.dropout(self._attend_to_clip(maps, positions, padding))).movedim(2, -1)
        x = self.norms[0](x)
        x = x + self.dropout(self.text_attention.read(x + positions.movedim(2, -1), text))
        return self.norms[2](self.ffn(self.norms[1](x))).movedim(-1, 2)

    def _attend_to_clip(self, maps: Tensor, positions: Tensor, padding: Tensor) -> Tensor:
        """Self-attention among the shrunken maps of all K frames, enlarged again."""
        tracks, size = maps.shape[:2], maps.shape[-2:]
        if min(size) < self.reduction:
            raise DataError('The frames are too small: each side needs at least 29 pixels.')
        small_size = [side // self.reduction for side in size]
        small, positions = (
            F.interpolate(each.flatten(0, 1), small_size).unflatten(0, each.shape[:2])
            for each in (maps, positions)
        )
        values, keys = (each.movedim(2, -1).flatten(1, 3) for each in (small, small + positions))
        padded = padding_of(small, padding).flatten(1).repeat(1, tracks[1])
        attended, _ = self.self_attention(keys, keys, values, padded, need_weights=False)
        attended = attended.reshape(tracks.numel(), *small_size, -1).movedim(-1, 1)
        return F.interpolate(attended, size, mode='bilinear').unflatten(0, tracks)
