"""MTTR's multimodal transformer, which the FTEA paper calls cross-modal alignment."""

from typing import Any

import torch
from mmdet.models.layers import (
    DetrTransformerDecoder,
    DetrTransformerEncoder,
    SinePositionalEncoding,
)
from mmengine.model import BaseModule
from torch import Tensor, nn

from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures, padding_of

from .detr_parts import (
    PixelFFN,
    attention_config,
    ffn_config,
    use_fused_attention,
    xavier_init_matrices,
)
from .pieces import in_pieces


@MODELS.register_module()
class MultimodalTransformer(BaseModule):
    """DETR's encoder and decoder over each frame's cells followed by the sentence's tokens.

    Frames never meet here. A query follows one object only because all frames share its
    embedding and training matches whole tracks.
    """

    def __init__(
        self,
        in_channels: int = 384,
        embed_dims: int = 256,
        num_queries: int = 50,
        num_encoder_layers: int = 3,
        num_decoder_layers: int = 3,
        num_heads: int = 8,
        feedforward_channels: int = 2048,
        dropout: float = 0.1,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.num_queries = num_queries
        attention = attention_config(embed_dims, num_heads, dropout)
        ffn = ffn_config(embed_dims, feedforward_channels, dropout)
        self.input_projection = nn.Conv2d(in_channels, embed_dims, kernel_size=1)
        self.positional_encoding = SinePositionalEncoding(embed_dims // 2, normalize=True)
        self.query_embedding = nn.Embedding(num_queries, embed_dims)
        self.encoder = DetrTransformerEncoder(
            num_encoder_layers, dict(self_attn_cfg=attention, ffn_cfg=ffn)
        )
        self.decoder = DetrTransformerDecoder(
            num_decoder_layers, dict(self_attn_cfg=attention, cross_attn_cfg=attention, ffn_cfg=ffn)
        )
        for layer in self.encoder.layers:
            layer.ffn = PixelFFN(**ffn)
        use_fused_attention(self)
        xavier_init_matrices(self.encoder, self.decoder)

    def compile(self, **options: Any) -> None:
        for block in (*self.encoder.layers, *self.decoder.layers):
            block.compile(**options)

    def forward(
        self, features: Tensor, padding_mask: Tensor, text: TextFeatures
    ) -> tuple[Tensor, Tensor]:
        """Fuse each expression with each key frame of its clip.

        Args:
            features: (E, K, in_channels, h, w).
            padding_mask: (E, H, W).
            text: The E expressions.

        Returns:
            The encoded cells (E, K, C, h, w), and each decoder layer's queries (L, E, K, Q, C).
        """
        num_expressions, num_frames, _, height, width = features.shape

        def for_each_frame(tensor: Tensor) -> Tensor:
            return tensor.repeat_interleave(num_frames, dim=0)

        cell_padding = padding_of(features, padding_mask)
        cells = self.input_projection(features.flatten(0, 1)).flatten(2).mT
        cell_positions = self.positional_encoding(cell_padding).flatten(2).mT

        tokens = torch.cat([cells, for_each_frame(text.words)], dim=1)
        positions = for_each_frame(torch.cat([cell_positions, text.positions], dim=1))
        padding = for_each_frame(torch.cat([cell_padding.flatten(1), text.padding_mask], dim=1))
        memory = in_pieces(self.encoder, tokens, positions, padding, row_size=tokens[0].numel())

        query_positions = self.query_embedding.weight.expand(len(memory), -1, -1)
        queries = self.decoder(
            query=torch.zeros_like(query_positions),
            key=memory,
            value=memory,
            query_pos=query_positions,
            key_pos=positions,
            key_padding_mask=padding,
        )
        cells = memory[:, : height * width].mT.unflatten(2, (height, width))
        tracks = (num_expressions, num_frames)
        return cells.unflatten(0, tracks), queries.unflatten(1, tracks)
