"""FTEA's stacked transformer (section 3.5), whose channels are stacked candidate by candidate.

All maps are (M, C, h, w) for M frames, each treated alone.
"""

from typing import Any, Literal

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from rvos_mm.errors import check_choice
from rvos_mm.registry import MODELS

FFNKind = Literal['stacked', 'dense']
Residual = Literal['before_norm', 'after_norm']


@MODELS.register_module()
class StackedAttention(BaseModule):
    """Eqs. 2-5: fine pixels, gated by each candidate's rough mask, attend to coarse pixels."""

    def __init__(
        self,
        coarse_channels: int,
        fine_channels: int,
        num_queries: int,
        kernel_dims: int = 8,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.query = nn.Conv2d(fine_channels, num_queries, kernel_size=1)
        self.key = nn.Conv2d(coarse_channels, num_queries, kernel_size=1)
        self.gate = nn.Conv2d(coarse_channels, kernel_dims, kernel_size=1)

    def forward(self, coarse: Tensor, fine: Tensor, kernels: Tensor, values: Tensor) -> Tensor:
        """Gather ``values``, a map of the size of ``coarse``, into one of the size of ``fine``.

        ``kernels`` (M, Q, D) give the rough masks.
        """
        rough_masks = _pixels(_upsample(self.gate(coarse), fine)) @ kernels.mT
        query = _pixels(self.query(fine)) * rough_masks.sigmoid()
        key, value = _pixels(self.key(coarse)), _pixels(values)

        # Fused kernels want one width, a multiple of 8. Zero channels change no product.
        channels, scale = value.shape[-1], key.shape[-1] ** -0.5
        width = 8 * -(-max(channels, key.shape[-1]) // 8)
        query, key, value = (
            F.pad(x, (0, width - x.shape[-1]))[:, None] for x in (query, key, value)
        )
        attended = F.scaled_dot_product_attention(query, key, value, scale=scale)
        return attended[:, 0, :, :channels].unflatten(1, fine.shape[2:]).movedim(-1, 1)


@MODELS.register_module()
class StackedFFN(BaseModule):
    """Two convolutions that mix only the channels within each of ``groups`` candidates."""

    def __init__(
        self,
        in_channels: int,
        groups: int,
        kernel_size: int = 3,
        dropout: float = 0.1,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        padding, hidden = kernel_size // 2, 4 * in_channels
        self.expand = nn.Conv2d(in_channels, hidden, kernel_size, padding=padding, groups=groups)
        self.reduce = nn.Conv2d(hidden, in_channels, kernel_size, padding=padding, groups=groups)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.reduce(self.dropout(self.expand(x).relu())))


@MODELS.register_module()
class StackedTransformer(BaseModule):
    """Eqs. 6 and 7: lift a coarse map to a fine map's size, with a few channels per candidate.

    Args:
        channels_per_query: The paper's alpha. The output has that many times Q channels.
        attention: Without it the coarse map is only upsampled.
        ffn: 'stacked', 'dense' for an ordinary per-pixel FFN, or None.
        residual: Where the path round the FFN starts: 'before_norm' as in Eq. 7, or 'after_norm'
            as in the authors' code.
    """

    def __init__(
        self,
        coarse_channels: int,
        fine_channels: int,
        num_queries: int,
        channels_per_query: int,
        kernel_dims: int = 8,
        attention: bool = True,
        ffn: FFNKind | None = 'stacked',
        residual: Residual = 'before_norm',
        dropout: float = 0.1,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        check_choice('ffn', ffn, ('stacked', 'dense', None))
        check_choice('residual', residual, ('before_norm', 'after_norm'))
        self.out_channels = channels = channels_per_query * num_queries
        self.residual = residual
        self.value = nn.Conv2d(coarse_channels, channels, kernel_size=1)
        self.attention = (
            StackedAttention(coarse_channels, fine_channels, num_queries, kernel_dims)
            if attention
            else None
        )
        self.dropout = nn.Dropout(dropout)
        self.norm = _ChannelNorm(channels, eps=1e-6)
        self.ffn = None
        if ffn is not None:
            groups, kernel_size = (num_queries, 3) if ffn == 'stacked' else (1, 1)
            self.ffn = StackedFFN(channels, groups, kernel_size, dropout)
            self.ffn_norm = _ChannelNorm(channels, eps=1e-6)

    def forward(self, coarse: Tensor, fine: Tensor, kernels: Tensor) -> Tensor:
        """Return (M, out_channels, h, w) at the size of ``fine``; ``kernels`` is (M, Q, D)."""
        values = self.value(coarse).contiguous(memory_format=torch.channels_last)
        x = _upsample(values, fine)
        if self.attention is not None:
            x = x + self.dropout(self.attention(coarse, fine, kernels, values))
        normed = self.norm(x)
        if self.ffn is None:
            return normed
        return self.ffn_norm(self.ffn(normed) + (x if self.residual == 'before_norm' else normed))


class _ChannelNorm(nn.LayerNorm):
    """Normalises each pixel of a map over all its channels."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.movedim(1, -1)).movedim(-1, 1)


def _pixels(feature_map: Tensor) -> Tensor:
    """(M, C, h, w) to (M, h * w, C)."""
    return feature_map.flatten(2).mT


def _upsample(feature_map: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(feature_map, like.shape[2:], mode='bilinear')
