"""ReferFormer's transformer: Deformable DETR with box refinement, and language as queries."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models.detectors import DeformableDETR
from mmdet.models.layers import (
    MLP,
    DeformableDetrTransformerDecoderLayer,
    DeformableDetrTransformerEncoder,
    SinePositionalEncoding,
    inverse_sigmoid,
)
from mmengine.model import BaseModule, constant_init, xavier_init
from torch import Tensor, nn

from rvos_mm.registry import MODELS
from rvos_mm.structures import padding_of

from .deformable_attention import DeformableAttention, Pyramid
from .detr_parts import (
    PixelFFN,
    attention_config,
    ffn_config,
    use_fused_attention,
    xavier_init_matrices,
)
from .pieces import in_pieces


class DeformableOutput(NamedTuple):
    """``memory`` is a map (E, K, C, h, w) per level; the others are (L, E, K, Q, ·)."""

    memory: list[Tensor]
    queries: Tensor
    boxes: Tensor


@MODELS.register_module()
class DeformableTransformer(BaseModule):
    """Encodes each frame alone. Queries start as the sentence, and each refines its own box.

    Args:
        with_cp: Save memory in training by computing the encoder's activations twice.
    """

    def __init__(
        self,
        embed_dims: int = 256,
        num_queries: int = 5,
        num_levels: int = 4,
        num_points: int = 4,
        num_encoder_layers: int = 4,
        num_decoder_layers: int = 4,
        num_heads: int = 8,
        feedforward_channels: int = 2048,
        dropout: float = 0.1,
        with_cp: bool = False,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.with_cp = with_cp
        self.num_decoder_layers = num_decoder_layers
        self.positional_encoding = SinePositionalEncoding(
            embed_dims // 2, normalize=True, offset=-0.5
        )
        self.level_embed = nn.Parameter(torch.randn(num_levels, embed_dims))
        self.query_embedding = nn.Embedding(num_queries, embed_dims)
        self.reference_points = nn.Linear(embed_dims, 2)
        xavier_init(self.reference_points, distribution='uniform')

        ffn = ffn_config(embed_dims, feedforward_channels, dropout)
        sampling: dict[str, Any] = dict(embed_dims=embed_dims, num_heads=num_heads, dropout=dropout)
        sampling |= dict(num_levels=num_levels, num_points=num_points)
        self.encoder = DeformableDetrTransformerEncoder(
            num_encoder_layers, dict(self_attn_cfg=sampling, ffn_cfg=ffn)
        )
        attention = attention_config(embed_dims, num_heads, dropout)
        self.decoder_layers = nn.ModuleList(
            DeformableDetrTransformerDecoderLayer(attention, sampling, ffn)
            for _ in range(num_decoder_layers)
        )
        # mmdet's layers have no setting for the classes of their parts.
        for layer in self.encoder.layers:
            layer.ffn = PixelFFN(**ffn)
        use_fused_attention(self.decoder_layers)
        xavier_init_matrices(self.encoder, self.decoder_layers)
        for layer in self.encoder.layers:
            layer.self_attn = DeformableAttention(**sampling)
        for index, layer in enumerate(self.decoder_layers):
            layer.cross_attn = DeformableAttention(box_reference=index > 0, **sampling)

        box_head = MLP(embed_dims, embed_dims, 4, num_layers=3)
        constant_init(box_head.layers[-1], 0)
        box_heads = [deepcopy(box_head) for _ in range(num_decoder_layers)]
        nn.init.constant_(box_heads[0].layers[-1].bias[2:], -2.0)
        self.box_heads = nn.ModuleList(box_heads)
        self._refine = _refine

    def compile(self, **options: Any) -> None:
        for block in (self.positional_encoding, *self.encoder.layers):
            block.compile(**options)
        self._refine = torch.compile(_refine, **options)

    def forward(
        self, levels: Sequence[Tensor], padding_mask: Tensor, sentences: Tensor
    ) -> DeformableOutput:
        """Read ``levels`` (E, K, C, h, w), ``padding_mask`` (E, H, W) and ``sentences`` (E, C)."""
        tracks = levels[0].shape[:2]
        paddings = [padding_of(level, padding_mask) for level in levels]
        level_positions = [
            self.positional_encoding(padding) + embedding[:, None, None]
            for padding, embedding in zip(paddings, self.level_embed, strict=True)
        ]
        cell_padding = torch.cat([each.flatten(1) for each in paddings], dim=1)
        valid_ratios = torch.stack([DeformableDETR.get_valid_ratio(p) for p in paddings], dim=1)
        positions, padding, valid_ratios, sentences = (
            tensor.repeat_interleave(tracks[1], dim=0)
            for tensor in (_cells(level_positions), cell_padding, valid_ratios, sentences)
        )
        pyramid = Pyramid.of(levels)
        cells = _cells(levels).flatten(0, 1)
        memory = in_pieces(
            partial(self._encode, pyramid),
            *(cells, positions, padding, valid_ratios),
            row_size=cells[0].numel(),
            recompute=self.with_cp,
        )
        queries, boxes = self._decode(sentences, memory, padding, valid_ratios, pyramid)
        maps = memory.mT.unflatten(0, tracks).split([h * w for h, w in pyramid.sizes], dim=-1)
        return DeformableOutput(
            [each.unflatten(-1, size) for each, size in zip(maps, pyramid.sizes, strict=True)],
            queries.unflatten(1, tracks),
            boxes.unflatten(1, tracks),
        )

    def _encode(
        self, pyramid: Pyramid, cells: Tensor, positions: Tensor, padding: Tensor, ratios: Tensor
    ) -> Tensor:
        levels = pyramid.sizes, pyramid.starts
        return self.encoder(cells, positions, padding, *levels, ratios, pyramid=pyramid)

    def _decode(
        self,
        sentences: Tensor,
        memory: Tensor,
        padding: Tensor,
        valid_ratios: Tensor,
        pyramid: Pyramid,
    ) -> tuple[Tensor, Tensor]:
        """Each layer's queries (L, M, Q, C) and boxes (L, M, Q, 4) on M frames."""
        positions = self.query_embedding.weight.expand(len(memory), -1, -1)
        query = sentences[:, None].expand_as(positions)
        reference = self.reference_points(positions).float().sigmoid()  # a point, later a box
        context = dict(value=memory, query_pos=positions, key_padding_mask=padding, pyramid=pyramid)
        queries, boxes = [], []
        for layer, box_head in zip(self.decoder_layers, self.box_heads, strict=True):
            query, box = self._refine(layer, box_head, query, reference, valid_ratios, **context)
            reference = box.detach()
            queries.append(query)
            boxes.append(box)
        return torch.stack(queries), torch.stack(boxes)


def _refine(
    layer: nn.Module,
    box_head: nn.Module,
    query: Tensor,
    reference: Tensor,
    valid_ratios: Tensor,
    **context: Any,
) -> tuple[Tensor, Tensor]:
    """One decoder layer: each ``query`` (M, Q, C) reads round its ``reference``, and moves it."""
    width = reference.shape[-1]
    on_levels = reference[:, :, None] * valid_ratios.repeat(1, 1, width // 2)[:, None]
    query = layer(query, reference_points=on_levels, **context)
    box = box_head(query) + F.pad(inverse_sigmoid(reference), (0, 4 - width))
    return query, box.sigmoid()


def _cells(maps: Sequence[Tensor]) -> Tensor:
    """Maps (..., C, h, w) to one sequence (..., cells, C)."""
    return torch.cat([each.flatten(-2).mT for each in maps], dim=-2)
