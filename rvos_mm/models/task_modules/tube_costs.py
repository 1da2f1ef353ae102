"""ReferFormer's costs of pairing a query with an object. A tube is all frames of a mask at once.

The targets are those of :class:`TubeCriterion`, with boxes, and with masks at stride 4.
"""

import torch
from mmdet.models.losses.focal_loss import py_sigmoid_focal_loss
from mmdet.models.task_modules import DiceCost, FocalLossCost
from mmengine.structures import InstanceData
from torch import Tensor

from rvos_mm.errors import ConfigError
from rvos_mm.registry import TASK_UTILS
from rvos_mm.structures import Candidates, TrackTargets

from .boxes import generalized_iou


@TASK_UTILS.register_module()
class TubeScoreCost:
    """The focal cost of the score, averaged over the frames on which the object is visible."""

    def __init__(self, weight: float = 1.0) -> None:
        self.frame_cost = FocalLossCost(eps=1e-8, weight=weight)

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        logits = candidates.score_logits[..., 0]  # (..., K, Q)
        only_class = InstanceData(labels=logits.new_zeros(1, dtype=torch.long))
        costs = self.frame_cost(InstanceData(scores=logits.reshape(-1, 1)), only_class)
        visible = targets.visible.T.to(costs.dtype)
        return costs.view(logits.shape).mT @ visible / visible.sum(dim=0).clamp(min=1)


@TASK_UTILS.register_module()
class TubeBoxCost:
    """L1 distance and generalised IoU of the boxes, averaged over all frames."""

    def __init__(self, l1_weight: float = 1.0, giou_weight: float = 1.0) -> None:
        self.l1_weight = l1_weight
        self.giou_weight = giou_weight

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        if candidates.boxes is None or targets.boxes is None:
            raise ConfigError('TubeBoxCost needs a TubeCriterion, and a detector with boxes.')
        ours, true = candidates.boxes[..., None, :], targets.boxes.transpose(0, 1)[:, None]
        distances = (ours - true).abs().sum(dim=-1)  # (..., K, Q, N)
        costs = self.l1_weight * distances - self.giou_weight * generalized_iou(ours, true)
        return costs.mean(dim=-3)


@TASK_UTILS.register_module()
class TubeMaskCost:
    """The mean focal loss and the Dice loss of whole tubes."""

    def __init__(self, focal_weight: float = 1.0, dice_weight: float = 1.0) -> None:
        self.focal_weight = focal_weight
        self.dice_cost = DiceCost(pred_act=True, eps=1.0, weight=dice_weight)

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        tubes = mask_logits.transpose(-4, -3).flatten(-3)  # (..., Q, pixels)
        rows, true = tubes.flatten(0, -2), targets.masks.flatten(1)
        pairs = torch.broadcast_tensors(rows[:, None], true)
        focal = py_sigmoid_focal_loss(*pairs, reduction='none').mean(dim=-1)
        dice = self.dice_cost(InstanceData(masks=rows), InstanceData(masks=true))
        return (self.focal_weight * focal + dice).unflatten(0, tubes.shape[:-1])
