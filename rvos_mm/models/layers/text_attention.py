"""Pixels that read a sentence."""

from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn

from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures


class TextAttention(nn.MultiheadAttention):
    def __init__(self, embed_dims: int, num_heads: int, dropout: float = 0.0) -> None:
        super().__init__(embed_dims, num_heads, dropout, batch_first=True)

    def read(self, pixels: Tensor, text: TextFeatures) -> Tensor:
        """What each of ``pixels`` (E, ..., C) gathers from the words of its expression."""
        keys = text.words + text.positions
        gathered, _ = self(
            pixels.flatten(1, -2), keys, text.words, text.padding_mask, need_weights=False
        )
        return gathered.reshape(pixels.shape)


@MODELS.register_module()
class EarlyFusion(BaseModule):
    """Multiplies each pixel by what it reads in the text, with no residual."""

    def __init__(
        self, embed_dims: int = 256, num_heads: int = 8, init_cfg: dict[str, Any] | None = None
    ) -> None:
        super().__init__(init_cfg)
        self.attention = TextAttention(embed_dims, num_heads)

    def forward(self, features: Tensor, text: TextFeatures) -> Tensor:
        """Fuse ``features`` (E, K, C, h, w); the shape is kept."""
        pixels = features.movedim(2, -1)
        return (pixels * self.attention.read(pixels, text)).movedim(-1, 2)
