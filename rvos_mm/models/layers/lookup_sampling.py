"""Deformable sampling for the CPU, where mmcv has no op.

mmcv's PyTorch function holds every sample before it sums them. ``embedding_bag`` sums as it reads.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor

from .pieces import in_pieces


def sample_by_lookup(
    value: Tensor, sizes: Sequence[Sequence[int]], locations: Tensor, weights: Tensor
) -> Tensor:
    """See :func:`sample_pyramid`."""
    frames, _, heads, channels = value.shape
    # All levels lie on one canvas, framed by zeros, so that no corner needs a test of its bounds.
    pitch = max(width for _, width in sizes) + 3
    levels = value.transpose(1, 2).split([height * width for height, width in sizes], dim=2)
    framed = [
        F.pad(level.unflatten(2, size), (0, 0, 1, pitch - 1 - size[1], 1, 2))
        for level, size in zip(levels, sizes, strict=True)
    ]
    canvas = torch.cat(framed, dim=2)
    table = canvas.view(-1, channels)
    tops = torch.tensor([0, *accumulate(height + 3 for height, _ in sizes[:-1])])
    first_rows = torch.arange(frames * heads).view(frames, 1, heads, 1) * canvas.shape[2] + tops

    # One value for each point of a query, so that the arithmetic runs over long rows.
    points = weights.shape[-1]
    origins = ((first_rows + 1) * pitch + 1).repeat_interleave(points, dim=-1).int()
    heights, widths = torch.tensor(sizes).T.repeat_interleave(points, dim=-1).float()

    def sample(locations: Tensor, weights: Tensor) -> Tensor:
        x, y = (
            torch.minimum((fraction * side - 0.5).clamp(min=-1), side)
            for fraction, side in zip(locations.unbind(-1), (widths, heights), strict=True)
        )
        left, top = x.detach().floor(), y.detach().floor()
        index = (origins + (top * pitch + left).nan_to_num().int()).flatten(0, -2)
        lower, rightwards = weights * (y - top), x - left
        total = table.new_zeros(())
        for start, row in ((0, weights - lower), (pitch, lower)):
            right = row * rightwards
            for corner, share in ((start, row - right), (start + 1, right)):
                total = total + F.embedding_bag(
                    index, table[corner:], mode='sum', per_sample_weights=share.flatten(0, -2)
                )
        return total.view(frames, -1, heads * channels)

    locations, weights = locations.flatten(3, 4), weights.flatten(3, 4)
    size = 4 * weights[:, 0].numel()
    return in_pieces(sample, locations, weights, row_size=size, dim=1, recompute='if large')
