"""The attention within each level of ReferFormer's cross-modal FPN."""

from mmdet.models.layers import SinePositionalEncoding
from torch import Tensor, nn

from rvos_mm.errors import DataError
from rvos_mm.structures import TextFeatures, padding_of

from .detr_parts import PixelFFN, ffn_config, xavier_init_matrices
from .frame_maps import resize_maps
from .text_attention import TextAttention


class CrossModalBlock(nn.Module):
    """Pixels attend to their whole clip, shrunken by ``reduction``, and then to the text."""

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

    def attend_to_clip(self, maps: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """Self-attention among the shrunken ``maps`` (E, K, h, w, C) of all K frames.

        Returns:
            Its result at the shrunken size, and the positions (E, 1, h, w, C) of the cells.
        """
        if min(maps.shape[2:4]) < self.reduction:
            raise DataError('The frames are too small: each side needs at least 29 pixels.')
        size = [side // self.reduction for side in maps.shape[2:4]]
        positions = self.positional_encoding(padding).movedim(1, -1)[:, None]
        small, small_positions = (resize_maps(each, size, 'nearest') for each in (maps, positions))
        values, keys = small.flatten(1, 3), (small + small_positions).flatten(1, 3)
        padded = padding_of(small[..., 0], padding).flatten(1).repeat(1, maps.shape[1])
        attended, _ = self.self_attention(keys, keys, values, padded, need_weights=False)
        return attended.reshape(small.shape), positions

    def forward(
        self, maps: Tensor, context: Tensor, positions: Tensor, text: TextFeatures
    ) -> Tensor:
        """Update ``maps`` (E, K, h, w, C), given their frames' share of :meth:`attend_to_clip`."""
        x = self.norms[0](maps + self.dropout(resize_maps(context, maps.shape[2:4], 'bilinear')))
        x = x + self.dropout(self.text_attention.read(x + positions, text))
        return self.norms[2](self.ffn(self.norms[1](x)))
