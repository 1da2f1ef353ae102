"""From stride-4 logits to compact masks at the video's size."""

from typing import Any

import torch.nn.functional as F
from pycocotools import mask as coco_mask
from torch import Tensor

Size = tuple[int, int]


def render_rles(
    mask_logits: Tensor, padded_shape: Size, img_shape: Size, ori_shape: Size
) -> list[dict[str, Any]]:
    """Turn ``mask_logits`` (n, h, w) into n COCO RLEs at ``ori_shape``.

    The threshold comes before the last resize, as in MTTR's published evaluation.
    """
    masks = F.interpolate(mask_logits[None].float(), padded_shape, mode='bilinear') > 0
    masks = masks[..., : img_shape[0], : img_shape[1]].byte()
    masks = F.interpolate(masks, ori_shape, mode='nearest')[0]
    column_major = masks.mT.contiguous().cpu().numpy().T
    return [{**rle, 'counts': rle['counts'].decode()} for rle in coco_mask.encode(column_major)]
