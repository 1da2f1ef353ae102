"""ReferFormer's mask decoder."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmdet.models.layers import SinePositionalEncoding
from mmengine.model import caffe2_xavier_init
from torch import Tensor, nn

from rvos_mm.errors import DataError
from rvos_mm.models.layers.detr_parts import PixelFFN, ffn_config, xavier_init_matrices
from rvos_mm.models.layers.pieces import in_pieces
from rvos_mm.models.layers.text_attention import TextAttention
from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures, padding_of


@MODELS.register_module()
class CrossModalFPN(nn.Module):
    """A top-down pyramid in which each level first attends to its whole clip and to the text.

    Args:
        in_channels: Channels of the finest map, which comes straight from the backbone.
        reductions: By how much each level shrinks for its self-attention, finest first.
        with_cp: Save memory in training by computing the activations twice.
    """

    def __init__(
        self,
        in_channels: int,
        embed_dims: int = 256,
        reductions: Sequence[int] = (8, 4, 2, 1),
        num_heads: int = 8,
        feedforward_channels: int = 2048,
        dropout: float = 0.1,
        with_cp: bool = False,
    ) -> None:
        super().__init__()
        self.with_cp = with_cp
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
        above: list[Tensor] = []
        for index in reversed(range(len(self.blocks))):
            level, block = levels[index], cast(_CrossModalBlock, self.blocks[index])
            padding = padding_of(level, padding_mask)
            size = padding.numel() * self.output.in_channels
            by_frame = partial(in_pieces, row_size=size, dim=1, recompute=self.with_cp)
            maps = by_frame(partial(_on_frames, self.laterals[index]), level.movedim(2, -1))
            positions = block.positional_encoding(padding).movedim(1, -1)[:, None]
            context = block.attend_to_clip(maps, positions, padding)
            above = [by_frame(partial(self._merge, index, positions, text), maps, context, *above)]
        return above[0].flatten(0, 1).movedim(-1, 1)

    def _merge(
        self,
        index: int,
        positions: Tensor,
        text: TextFeatures,
        maps: Tensor,
        context: Tensor,
        above: Tensor | None = None,
    ) -> Tensor:
        """Finish some frames of a level. All maps are (E, K, h, w, C)."""
        x = self.blocks[index](maps, context, positions, text)
        if above is not None:
            x = x + _resized(above, x.shape[2:4], 'nearest')
        x = _on_frames(self.convs[index], x)
        return x if index else _on_frames(self.output, x)


def _on_frames(function: Callable[[Tensor], Tensor], maps: Tensor) -> Tensor:
    """Apply a function of images to ``maps`` (E, K, h, w, C), whose channels stay last."""
    images = maps.flatten(0, 1).movedim(-1, 1).contiguous(memory_format=torch.channels_last)
    return function(images).movedim(1, -1).unflatten(0, maps.shape[:2])


def _resized(maps: Tensor, size: Sequence[int], mode: str) -> Tensor:
    return _on_frames(partial(F.interpolate, size=size, mode=mode), maps)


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
        self.ffn = PixelFFN(**ffn_config(embed_dims, feedforward_channels, dropout))
        self.norms = nn.ModuleList(nn.LayerNorm(embed_dims) for _ in range(3))
        self.dropout = nn.Dropout(dropout)
        xavier_init_matrices(self)

    def attend_to_clip(self, maps: Tensor, positions: Tensor, padding: Tensor) -> Tensor:
        """Self-attention among the shrunken ``maps`` (E, K, h, w, C) of all K frames."""
        if min(maps.shape[2:4]) < self.reduction:
            raise DataError('The frames are too small: each side needs at least 29 pixels.')
        size = [side // self.reduction for side in maps.shape[2:4]]
        small, positions = (_resized(each, size, 'nearest') for each in (maps, positions))
        values, keys = small.flatten(1, 3), (small + positions).flatten(1, 3)
        padded = padding_of(small[..., 0], padding).flatten(1).repeat(1, maps.shape[1])
        attended, _ = self.self_attention(keys, keys, values, padded, need_weights=False)
        return attended.reshape(small.shape)

    def forward(
        self, maps: Tensor, context: Tensor, positions: Tensor, text: TextFeatures
    ) -> Tensor:
        """Update ``maps`` (E, K, h, w, C), given their frames' share of :meth:`attend_to_clip`."""
        x = self.norms[0](maps + self.dropout(_resized(context, maps.shape[2:4], 'bilinear')))
        x = x + self.dropout(self.text_attention.read(x + positions, text))
        return self.norms[2](self.ffn(self.norms[1](x)))
