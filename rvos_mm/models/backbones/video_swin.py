"""Video Swin Transformer (Liu et al., CVPR 2022) as MTTR uses it."""

from collections.abc import Sequence
from typing import Any

import torch
from mmaction.models.backbones.swin import SwinTransformer3D, SwinTransformerBlock3D
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from rvos_mm.checkpoints import load_pretrained_swin, pretrained_source
from rvos_mm.models.layers.pieces import in_pieces
from rvos_mm.models.layers.pixel_linear import use_pixel_linears
from rvos_mm.registry import MODELS

from .window_attention import WindowLayout, window_attention, window_layout


@MODELS.register_module()
class VideoSwin(SwinTransformer3D):
    """mmaction2's Video Swin with fused attention, one map per frame and no output norms.

    Args:
        arch: mmaction2's name for a size, or a dict of ``embed_dims``, ``depths``, ``num_heads``.
        out_indices: The stages to return.
        pretrained: Weights to start training from, as a file, a URL or ``hf://OWNER/REPO/FILE``:
            Kinetics Video Swin, or ImageNet Swin, which is inflated. None starts at random.
            A file in ``init_cfg`` comes first.
        **kwargs: See ``mmaction.SwinTransformer3D``.
    """

    def __init__(
        self,
        arch: str | dict[str, Any],
        out_indices: Sequence[int],
        pretrained: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            arch,
            pretrained=pretrained_source(kwargs.get('init_cfg')) or pretrained,
            pretrained2d=False,
            patch_size=(1, 4, 4),
            out_indices=out_indices,
            out_after_downsample=False,
            **kwargs,
        )
        for index in out_indices:
            delattr(self, f'norm{index}')
        use_pixel_linears(self)
        self._run_block = _run_block

    def init_weights(self) -> None:
        if self.pretrained is None:
            super().init_weights()
        else:
            load_pretrained_swin(self, self.pretrained)

    def forward(self, clips: Tensor) -> tuple[Tensor, ...]:
        """Encode ``clips`` (B, 3, T, H, W) into maps (B, C, T, h, w), finest first."""
        x = self.pos_drop(self.patch_embed(clips)).movedim(1, -1)
        maps = []
        for index, stage in enumerate(self.layers):
            for block in stage.blocks:
                window = tuple(block.window_size)
                layout = window_layout(x.shape[1:4], window, block.shift_size, x.device)
                if block.with_cp:
                    x = checkpoint(self._run_block, block, x, layout, use_reentrant=False)
                else:
                    x = self._run_block(block, x, layout)
            if index in self.out_indices:
                maps.append(x.movedim(-1, 1))
            if stage.downsample is not None:
                x = stage.downsample(x)
        return tuple(maps)

    def compile(self, **options: Any) -> None:
        """Only the blocks, which repeat; a compiler would not keep the layouts in their cache."""
        self._run_block = torch.compile(_run_block, **options)


def _run_block(block: SwinTransformerBlock3D, x: Tensor, layout: WindowLayout) -> Tensor:
    """One Swin block on ``x`` (B, T, h, w, C)."""
    x = x + block.drop_path(window_attention(block.attn, block.norm1(x), layout))
    update = in_pieces(
        lambda tokens: block.mlp(block.norm2(tokens)),
        x.flatten(0, -2),
        row_size=block.mlp.fc1.out_features,
        recompute='if large',
    )
    return x + block.drop_path(update.view(x.shape))
