"""MTTR's and FTEA's costs of pairing a query with an object, averaged over the key frames."""

import torch
import torch.nn.functional as F
from mmdet.models.task_modules import DiceCost
from mmengine.structures import InstanceData
from torch import Tensor

from rvos_mm.registry import TASK_UTILS
from rvos_mm.structures import Candidates, TrackTargets


@TASK_UTILS.register_module()
class TrackDiceCost:
    """One minus the Dice coefficient of each frame, at the targets' resolution."""

    def __init__(self, weight: float = 1.0) -> None:
        self.frame_cost = DiceCost(eps=1.0, weight=weight)

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        costs = []
        # Frame by frame, because all upsampled masks of a clip would take gigabytes.
        for logits, masks in zip(mask_logits.unbind(-4), targets.masks.unbind(1), strict=True):
            maps = logits.flatten(0, -3)[None].contiguous(memory_format=torch.channels_last)
            upsampled = F.interpolate(maps, masks.shape[1:], mode='bilinear')[0]
            cost = self.frame_cost(
                InstanceData(masks=upsampled.sigmoid_()), InstanceData(masks=masks)
            )
            costs.append(cost.unflatten(0, logits.shape[:-2]))
        return torch.stack(costs).mean(dim=0)


@TASK_UTILS.register_module()
class ReferenceCost:
    """Minus the probability that a query gives to an object's true reference label.

    Args:
        positives_only: Count only frames on which the object is referred and visible, as FTEA's
            Eq. 12 does. MTTR also rewards a low score everywhere else.
    """

    def __init__(self, weight: float = 1.0, positives_only: bool = False) -> None:
        self.weight = weight
        self.positives_only = positives_only

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        referred, other = candidates.score_logits.softmax(dim=-1).unbind(-1)  # (..., K, Q)
        labels = targets.referred_and_visible.T.to(referred.dtype)  # (K, N)
        agreement = referred.mT @ labels
        if not self.positives_only:
            agreement = agreement + other.mT @ (1 - labels)
        return -self.weight * agreement / len(labels)
