"""MTTR's and FTEA's costs of pairing a query with an object, averaged over the key frames."""

import torch
import torch.nn.functional as F
from torch import Tensor

from rvos_mm.models.layers.pieces import in_pieces
from rvos_mm.registry import TASK_UTILS
from rvos_mm.structures import Candidates, TrackTargets


@TASK_UTILS.register_module()
class TrackDiceCost:
    """One minus the Dice coefficient of each frame, at the targets' resolution."""

    def __init__(self, weight: float = 1.0) -> None:
        self.weight = weight

    def __call__(
        self, candidates: Candidates, mask_logits: Tensor, targets: TrackTargets
    ) -> Tensor:
        logits, masks = mask_logits.movedim(-4, 0), targets.masks.transpose(0, 1)
        maps = logits.flatten(1, -3)
        # A few frames at a time, because all upsampled masks of a clip would take gigabytes.
        dice = in_pieces(_dice, maps, masks, row_size=maps.shape[1] * masks[0, 0].numel())
        return self.weight * (1 - dice.mean(dim=0)).unflatten(0, logits.shape[1:-2])


def _dice(logits: Tensor, masks: Tensor) -> Tensor:
    """(K, n, N) between each frame's ``logits`` (K, n, h, w) and its ``masks`` (K, N, H, W)."""
    logits = logits.contiguous(memory_format=torch.channels_last)
    predicted = F.interpolate(logits, masks.shape[2:], mode='bilinear').sigmoid_().flatten(2)
    true = masks.flatten(2).float().mT
    areas = predicted.sum(dim=2, keepdim=True) + true.sum(dim=1, keepdim=True)
    return (2 * (predicted @ true) + 1) / (areas + 1)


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
