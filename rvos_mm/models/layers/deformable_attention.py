"""Multi-scale deformable attention (Zhu et al., ICLR 2021), on mmcv's op."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from mmcv.ops.multi_scale_deform_attn import (
    MultiScaleDeformableAttention,
    MultiScaleDeformableAttnFunction,
    multi_scale_deformable_attn_pytorch,
)
from torch import Tensor

from rvos_mm.compat.deformable_op import has_cuda_op
from rvos_mm.registry import MODELS

from .lookup_sampling import sample_by_lookup
from .pixel_linear import use_pixel_linears


@dataclass(frozen=True)
class Pyramid:
    """Where each level lies in a sequence of flattened maps.

    Attributes:
        sizes: Height and width of each level, on the host so that reading them is free.
        shapes: (levels, 2), the same on the device.
        starts: (levels,).
    """

    sizes: Sequence[Sequence[int]]
    shapes: Tensor
    starts: Tensor

    @classmethod
    def of(cls, maps: Sequence[Tensor]) -> 'Pyramid':
        sizes = [tuple(each.shape[-2:]) for each in maps]
        shapes = torch.tensor(sizes, device=maps[0].device)
        cells = shapes.prod(dim=1)
        return cls(sizes, shapes, cells.cumsum(0) - cells)


def sample_pyramid(value: Tensor, pyramid: Pyramid, locations: Tensor, weights: Tensor) -> Tensor:
    """Sum bilinear samples of ``value`` (M, cells, heads, C / heads) into (M, queries, C).

    ``weights`` is (M, queries, heads, levels, points); ``locations`` adds an axis for x and y.
    """
    # The op has no bfloat16, and float16 would place a point only to within a tenth of a cell.
    value, locations, weights = (x.float().contiguous() for x in (value, locations, weights))
    if not (value.is_cuda and has_cuda_op()):
        with torch.autocast(value.device.type, enabled=False):
            if value.is_cpu and not torch.compiler.is_compiling():
                return sample_by_lookup(value, pyramid.sizes, locations, weights)
            return multi_scale_deformable_attn_pytorch(value, pyramid.sizes, locations, weights)
    frames_per_launch = max(n for n in range(1, 65) if len(value) % n == 0)  # it must divide M
    with torch.cuda.device(value.device):
        return MultiScaleDeformableAttnFunction.apply(
            value, pyramid.shapes, pyramid.starts, locations, weights, frames_per_launch
        )


@MODELS.register_module()
class DeformableAttention(MultiScaleDeformableAttention):
    """mmcv's module for any number of frames, under autocast, with or without its CUDA op.

    Args:
        box_reference: Whether queries sample round a box, instead of a point.
        spread: How far the copies of a point move apart, as a share of its offset, when
            fine-tuning starts from a checkpoint with fewer points.
        **kwargs: See mmcv's ``MultiScaleDeformableAttention``.
    """

    def __init__(self, box_reference: bool = False, spread: float = 0.05, **kwargs: Any) -> None:
        super().__init__(**{'batch_first': True, **kwargs})
        self.box_reference = box_reference
        self.spread = spread
        use_pixel_linears(self)

    def forward(
        self,
        query: Tensor,
        value: Tensor,
        query_pos: Tensor,
        key_padding_mask: Tensor,
        reference_points: Tensor,
        pyramid: Pyramid,
        **unused: Any,
    ) -> Tensor:
        """Add to ``query`` (M, queries, C) what it samples from ``value`` (M, cells, C).

        ``reference_points`` is (M, queries, levels, 2), or 4 for boxes.
        """
        heads, levels = self.num_heads, self.num_levels
        value = self.value_proj(value).masked_fill(key_padding_mask[..., None], 0.0)
        placed = query + query_pos
        weights = self.attention_weights(placed).unflatten(-1, (heads, -1)).float().softmax(dim=-1)
        offsets = self.sampling_offsets(placed).unflatten(-1, (heads, levels, -1, 2)).float()
        reference = reference_points[:, :, None, :, None]
        if self.box_reference:
            offsets = offsets / self.num_points * reference[..., 2:] * 0.5
        else:
            offsets = offsets / pyramid.shapes.flip(1)[:, None]
        sampled = sample_pyramid(
            value.unflatten(-1, (heads, -1)),
            pyramid,
            reference[..., :2] + offsets,
            weights.unflatten(-1, (levels, -1)),
        )
        return query + self.dropout(self.output_proj(sampled))

    def adapt_weights(self, weights: dict[str, Tensor], fine_tuning: bool) -> str | None:
        """Repeat the points of a checkpoint that has fewer, which keeps the output."""
        names = [f'{layer}.{kind}' for layer in _POINT_LAYERS for kind in ('weight', 'bias')]
        if not all(name in weights for name in names):
            return None
        stored = len(weights['attention_weights.bias']) // (self.num_heads * self.num_levels)
        if not 0 < stored < self.num_points or self.num_points % stored:
            return None
        copies = self.num_points // stored
        for name in names:
            width = _POINT_LAYERS[name.partition('.')[0]]
            points = weights[name].unflatten(0, (-1, 1, width))
            points = points.repeat_interleave(copies, dim=1)
            if name.startswith('sampling_offsets') and self.box_reference:
                points = points * copies  # these offsets are divided by the number of points
            if name == 'sampling_offsets.bias' and fine_tuning:
                # Equal copies would get equal gradients for ever.
                angles = torch.arange(copies) * 2 * torch.pi / copies
                ring = torch.stack([angles.cos(), angles.sin()], dim=1)
                points = points + self.spread * points.norm(dim=-1, keepdim=True) * ring
            weights[name] = points.flatten(0, 2)
        return f'{stored} sampling points became {self.num_points}'


# The layers with outputs for each sampling point, and how many.
_POINT_LAYERS = {'sampling_offsets': 2, 'attention_weights': 1}
