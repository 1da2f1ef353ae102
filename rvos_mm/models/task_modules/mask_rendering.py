"""From stride-4 logits to compact masks at the video's size."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from pycocotools import mask as coco_mask
from torch import Tensor

from rvos_mm.expressions import by_annotator
from rvos_mm.structures import MASK_STRIDE, RVOSDataSample

RLE = dict[str, Any]
PIXELS_AT_ONCE = 2**22


def render_window(
    logits: Tensor, rows: Sequence[int], sample: RVOSDataSample, resize: str, exclusive: bool
) -> list[list[list[RLE]]]:
    """COCO RLEs by expression, key frame and candidate.

    Args:
        logits: (G, K, n, h, w).
        rows: The row of ``logits`` for each of the sample's expressions.
        resize, exclusive: See :class:`PredictOptions`.
    """
    groups = by_annotator(sample.expressions).values() if exclusive else [range(len(rows))]
    _, frames, candidates, *cells = logits.shape
    pixels = max(prod(sample.ori_shape), MASK_STRIDE**2 * prod(cells))
    tracks: list[list[list[RLE]]] = [[] for _ in rows]
    for indices in groups:
        distinct = list(dict.fromkeys(rows[index] for index in indices))  # a group is one rival
        maps = logits[distinct].float().reshape(len(distinct) if exclusive else 1, -1, *cells)
        rles: list[list[RLE]] = [[] for _ in maps]
        for some in maps.split(max(1, PIXELS_AT_ONCE // (len(maps) * pixels)), dim=1):
            for rival, masks in zip(rles, _masks(some, sample, resize), strict=True):
                rival += _encode(masks)
        by_row = np.array(rles, dtype=object).reshape(len(distinct), frames, candidates)
        for index in indices:
            tracks[index] = by_row[distinct.index(rows[index])].tolist()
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


def _encode(masks: Tensor) -> list[RLE]:
    column_major = masks.mT.contiguous().cpu().numpy().T
    return [{**rle, 'counts': rle['counts'].decode()} for rle in coco_mask.encode(column_major)]
