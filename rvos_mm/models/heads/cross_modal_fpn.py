"""ReferFormer's mask decoder."""

from collections.abc import Sequence
from typing import Any

from mmcv.cnn import ConvModule
from mmengine.model import BaseModule, caffe2_xavier_init
from torch import Tensor, nn

from rvos_mm.models.layers.cross_modal_block import CrossModalBlock
from rvos_mm.models.layers.frame_maps import frame_by_frame, on_frames, resize_maps
from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures, padding_of


@MODELS.register_module()
class CrossModalFPN(BaseModule):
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
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.embed_dims = embed_dims
        self.with_cp = with_cp
        norm = dict(type='GN', num_groups=8)
        self.laterals = nn.ModuleList(
            ConvModule(channels, embed_dims, 1, norm_cfg=norm, act_cfg=None, bias=False)
            for channels in [in_channels] + [embed_dims] * (len(reductions) - 1)
        )
        self.blocks = nn.ModuleList(
            CrossModalBlock(embed_dims, reduction, num_heads, feedforward_channels, dropout)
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
        # The transformer has one coarser level than the pyramid.
        stages = list(zip(levels, self.laterals, self.blocks, self.convs, strict=False))
        x = None
        for level, lateral, block, conv in reversed(stages):
            assert isinstance(block, CrossModalBlock)
            maps = self._project(level.movedim(2, -1), lateral=lateral)
            context, positions = block.attend_to_clip(maps, padding_of(level, padding_mask))
            x = self._top_down(
                maps, context, x, positions=positions, text=text, block=block, conv=conv
            )
        assert x is not None
        return self.output(x.flatten(0, 1).movedim(-1, 1))

    @frame_by_frame
    def _project(self, level: Tensor, *, lateral: nn.Module) -> Tensor:
        return on_frames(lateral, level)

    @frame_by_frame
    def _top_down(
        self,
        maps: Tensor,
        context: Tensor,
        coarser: Tensor | None = None,
        *,
        positions: Tensor,
        text: TextFeatures,
        block: nn.Module,
        conv: nn.Module,
    ) -> Tensor:
        """Fuse a level with the text, and add the coarser one. All maps are (E, K, h, w, C)."""
        x = block(maps, context, positions, text)
        if coarser is not None:
            x = x + resize_maps(coarser, x.shape[2:4], 'nearest')
        return on_frames(conv, x)
