"""FTEA's mask decoder."""

from collections.abc import Sequence
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn

from rvos_mm.errors import ConfigError
from rvos_mm.models.layers.pieces import in_pieces
from rvos_mm.models.layers.stacked_transformer import FFNKind, Residual, StackedTransformer
from rvos_mm.registry import MODELS


@MODELS.register_module()
class StackedMaskDecoder(BaseModule):
    """A cascade of stacked transformers; the i-th is gated by decoder layer i's kernels.

    Args:
        embed_dims: Channels of the transformer's memory.
        skip_channels: Channels of the finer backbone maps, coarsest first.
        kernel_dims: Channels D of the output.
        num_queries: Q, which sets the blocks' widths, groups and attention scale.
        channels_per_query: The paper's alpha for each block.
        output_kernel_size: 1 in the paper (Eq. 8), 3 in the authors' code.
        with_cp: Save memory in training by computing the activations twice.
        attention, ffn, residual, dropout: See :class:`StackedTransformer`.
    """

    def __init__(
        self,
        embed_dims: int = 256,
        skip_channels: Sequence[int] = (192, 96),
        kernel_dims: int = 8,
        num_queries: int = 50,
        channels_per_query: Sequence[int] = (4, 2),
        output_kernel_size: int = 1,
        with_cp: bool = False,
        attention: bool = True,
        ffn: FFNKind | None = 'stacked',
        residual: Residual = 'before_norm',
        dropout: float = 0.1,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.with_cp = with_cp
        self.blocks = nn.ModuleList()
        width = embed_dims
        for channels, alpha in zip(skip_channels, channels_per_query, strict=True):
            block = StackedTransformer(
                width, channels, num_queries, alpha, kernel_dims, attention, ffn, residual, dropout
            )
            self.blocks.append(block)
            width = block.out_channels
        self.output = nn.Conv2d(
            width, kernel_dims, output_kernel_size, padding=output_kernel_size // 2
        )

    def forward(self, memory: Tensor, skips: Sequence[Tensor], kernels: Tensor) -> Tensor:
        """Decode ``memory`` (M, C, ·, ·) into mask features (M, D, h, w), the last skip's size.

        ``kernels`` is (L, M, Q, D).
        """
        if len(kernels) < len(self.blocks):
            raise ConfigError(
                f'{len(self.blocks)} stacked transformers need as many transformer decoder '
                f'layers, but there are {len(kernels)}.'
            )
        return in_pieces(
            self._decode,
            memory,
            kernels.transpose(0, 1),
            *skips,
            row_size=4 * skips[-1][0].numel(),
            recompute=self.with_cp,
        )

    def _decode(self, memory: Tensor, kernels: Tensor, *skips: Tensor) -> Tensor:
        x = memory
        for layer, (block, skip) in enumerate(zip(self.blocks, skips, strict=True)):
            x = block(x, skip, kernels[:, layer])
        return self.output(x)
