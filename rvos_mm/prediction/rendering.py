"""From stride-4 logits to compact masks at the video's size."""

from collections.abc import Sequence
from math import prod

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from rvos_mm.expressions import Expression, by_annotator, expression_groups
from rvos_mm.masks.tracks import RLE, encode_masks
from rvos_mm.structures import MASK_STRIDE, RVOSDataSample

PIXELS_AT_ONCE = 2**22


def group_numbers(expressions: Sequence[Expression]) -> list[int]:
    """The number of each expression's group."""
    groups = expression_groups(expressions)
    numbers = {index: number for number, group in enumerate(groups) for index in group}
    return [numbers[index] for index in range(len(expressions))]


def rival_sets(expressions: Sequence[Expression], exclusive: bool) -> list[dict[int, list[int]]]:
    """The sets of objects that may compete for pixels: each annotator's if ``exclusive``, or all.

    A set gives the positions of its expressions by the number of their group, which is one rival.
    """
    numbers, sets = group_numbers(expressions), []
    for members in by_annotator(expressions).values() if exclusive else [range(len(numbers))]:
        rivals: dict[int, list[int]] = {}
        for index in members:
            rivals.setdefault(numbers[index], []).append(index)
        sets.append(rivals)
    return sets


def render_window(
    logits: Tensor, sample: RVOSDataSample, resize: str, exclusive: bool
) -> list[list[list[RLE]]]:
    """COCO RLEs by expression, key frame and candidate.

    Args:
        logits: (G, K, n, h, w), a row for each group of the sample's expressions.
        resize, exclusive: See :class:`PredictOptions`.
    """
    _, frames, candidates, *cells = logits.shape
    pixels = max(prod(sample.ori_shape), MASK_STRIDE**2 * prod(cells))
    tracks: list[list[list[RLE]]] = [[] for _ in sample.expressions]
    for rivals in rival_sets(sample.expressions, exclusive):
        maps = logits[list(rivals)].float().reshape(len(rivals) if exclusive else 1, -1, *cells)
        rles: list[list[RLE]] = [[] for _ in maps]
        for some in maps.split(max(1, PIXELS_AT_ONCE // (len(maps) * pixels)), dim=1):
            for rival, masks in zip(rles, _masks(some, sample, resize), strict=True):
                rival += encode_masks(masks.mT.contiguous().cpu().numpy().swapaxes(1, 2))
        by_rival = np.array(rles, dtype=object).reshape(len(rivals), frames, candidates)
        for members, track in zip(rivals.values(), by_rival, strict=True):
            for index in members:
                tracks[index] = track.tolist()
    return tracks


def _masks(logits: Tensor, sample: RVOSDataSample, resize: str) -> Tensor:
    """Turn the ``logits`` (rivals, n, h, w) into bytes (rivals, n, *ori_shape)."""
    height, width = sample.img_shape
    if resize == 'logits':
        cells = logits[..., : -(-height // MASK_STRIDE), : -(-width // MASK_STRIDE)]
        return _winners(F.interpolate(cells, sample.ori_shape, mode='bilinear'))
    pixels = F.interpolate(logits, sample.batch_input_shape, mode='bilinear')[..., :height, :width]
    return F.interpolate(_winners(pixels), sample.ori_shape, mode='nearest')


def _winners(logits: Tensor) -> Tensor:
    """Give each pixel to the likeliest of the rivals along axis 0, if that one passes 0.5."""
    masks = logits > 0
    if len(logits) > 1:
        rivals = torch.arange(len(logits), device=logits.device).view(-1, 1, 1, 1)
        # Saturated probabilities tie, and then the first object wins, as in ReferFormer.
        masks &= logits.sigmoid().max(dim=0).indices == rivals
    return masks.byte()
