"""MTTR's spatial decoder."""

from collections.abc import Sequence
from typing import Any

import torch.nn.functional as F
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule, caffe2_xavier_init
from torch import Tensor, nn

from rvos_mm.models.layers.pieces import in_pieces
from rvos_mm.registry import MODELS


@MODELS.register_module()
class FPNMaskDecoder(BaseModule):
    """A top-down pyramid that halves its width at each step.

    Args:
        embed_dims: Channels of the transformer's memory.
        skip_channels: Channels of the finer backbone maps, coarsest first.
        kernel_dims: Channels D of the output.
    """

    def __init__(
        self,
        embed_dims: int = 256,
        skip_channels: Sequence[int] = (192, 96),
        kernel_dims: int = 8,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        width = embed_dims // 2
        self.stem = nn.Sequential(_block(embed_dims, embed_dims), _block(embed_dims, width))
        self.laterals, self.blocks = nn.ModuleList(), nn.ModuleList()
        for channels in skip_channels:
            self.laterals.append(nn.Conv2d(channels, width, kernel_size=1))
            self.blocks.append(_block(width, width // 2))
            width //= 2
        self.output = nn.Conv2d(width, kernel_dims, kernel_size=3, padding=1)

    def init_weights(self) -> None:
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                caffe2_xavier_init(module)
        super().init_weights()

    def forward(
        self, memory: Tensor, skips: Sequence[Tensor], kernels: Tensor | None = None
    ) -> Tensor:
        """Decode ``memory`` (M, C, ·, ·) into mask features (M, D, h, w), the last skip's size."""
        return in_pieces(self._decode, memory, *skips, row_size=skips[-1][0].numel())

    def _decode(self, memory: Tensor, *skips: Tensor) -> Tensor:
        x = self.stem(memory)
        for skip, lateral, block in zip(skips, self.laterals, self.blocks, strict=True):
            x = block(lateral(skip) + F.interpolate(x, skip.shape[2:], mode='nearest'))
        return self.output(x)


def _block(in_channels: int, out_channels: int) -> ConvModule:
    norm = dict(type='GN', num_groups=8)
    return ConvModule(in_channels, out_channels, 3, padding=1, bias=True, norm_cfg=norm)
