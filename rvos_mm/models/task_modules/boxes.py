"""Boxes as ReferFormer has them: centre and size, as fractions of the unpadded frame."""

import torch
from mmdet.structures.bbox import bbox_xyxy_to_cxcywh
from torch import Tensor


def boxes_of_masks(masks: Tensor, image_size: Tensor) -> Tensor:
    """(..., 4) boxes from the first to the last pixel of ``masks`` (..., H, W); zeros if empty."""
    lines = masks.any(dim=-2).byte(), masks.any(dim=-1).byte()
    first = [line.argmax(dim=-1) for line in lines]
    last = [line.shape[-1] - 1 - line.flip(-1).argmax(dim=-1) for line in lines]
    corners = torch.stack(first + last, dim=-1) * lines[0].amax(dim=-1, keepdim=True)
    return bbox_xyxy_to_cxcywh(corners.float()) / image_size.repeat(2)


def generalized_iou(first: Tensor, second: Tensor, eps: float = 1e-6) -> Tensor:
    """Of boxes (..., 4) that broadcast. mmdet's floors the denominators instead of adding eps."""
    low = [box[..., :2] - box[..., 2:] / 2 for box in (first, second)]
    high = [box[..., :2] + box[..., 2:] / 2 for box in (first, second)]
    shared = _area((torch.minimum(*high) - torch.maximum(*low)).clamp(min=0))
    hull = _area(torch.maximum(*high) - torch.minimum(*low))
    union = _area(first[..., 2:]) + _area(second[..., 2:]) - shared
    return (shared + eps) / (union + eps) - (hull - union + eps) / (hull + eps)


def _area(sizes: Tensor) -> Tensor:
    return sizes[..., 0] * sizes[..., 1]
