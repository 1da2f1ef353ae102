"""What the objectives of all our models share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rvos_mm.registry import MODELS, TASK_UTILS, build_part
from rvos_mm.structures import BatchCounts, Candidates, TrackTargets

Config = dict[str, Any]
Losses = dict[str, Tensor]


class MatchingCriterion(nn.Module, ABC):
    """Match queries to objects, anew for each decoder layer, then compare them.

    Args:
        loss_dice, loss_focal: mmdet losses, on the masks of the matched queries.
        loss_diversity: On all queries, or None.
    """

    def __init__(
        self,
        assigner: Config,
        loss_dice: Config,
        loss_focal: Config,
        loss_diversity: Config | None = None,
    ) -> None:
        super().__init__()
        self.assigner = build_part(TASK_UTILS, assigner)
        self.loss_dice = build_part(MODELS, loss_dice)
        self.loss_focal = build_part(MODELS, loss_focal)
        self.loss_diversity = build_part(MODELS, loss_diversity) if loss_diversity else None

    @abstractmethod
    def count_masks(self, visible: Tensor, referred: Tensor) -> int:
        """One expression's share of the mask losses' divisor; see :class:`TrackTargets`."""

    @abstractmethod
    def layer_losses(
        self, candidates: Any, targets: Sequence[TrackTargets], counts: BatchCounts
    ) -> list[Losses]:
        """The weighted losses of each decoder layer."""

    def forward(
        self, candidates: Candidates, targets: Sequence[TrackTargets], counts: BatchCounts
    ) -> Losses:
        """Weighted losses of E expressions. Those of auxiliary layer i have the prefix ``di.``."""
        # Sums over a frame's pixels overflow float16.
        with torch.autocast(candidates.kernels.device.type, enabled=False):
            candidates = candidates.in_float32()
            *auxiliary, last = self.layer_losses(candidates, targets, counts)
            if self.loss_diversity is not None:
                share = len(targets) / counts.expressions
                last['loss_diversity'] = share * self.loss_diversity(candidates.descriptors)
        named = {
            f'd{i}.{name}': x for i, layer in enumerate(auxiliary) for name, x in layer.items()
        }
        return last | named

    def mask_losses(self, logits: Tensor, masks: Tensor, divisor: float) -> Losses:
        """Compare rows (n, pixels). Each row counts once, and their sum is divided."""
        return {
            'loss_dice': self.loss_dice(logits, masks, avg_factor=divisor),
            'loss_focal': self.loss_focal(logits, masks, avg_factor=divisor * masks.shape[1]),
        }


def matched_labels(
    score_logits: Tensor, targets: Sequence[TrackTargets], matches: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Whether each query's object is referred (L, E, Q) and visible (L, E, K, Q)."""
    visible = torch.zeros_like(score_logits[..., 0], dtype=torch.bool)
    referred = torch.zeros_like(visible[:, :, 0])
    layers = torch.arange(len(visible), device=visible.device)[:, None]
    for expression, (target, queries) in enumerate(zip(targets, matches, strict=True)):
        visible[layers, expression, :, queries] = target.visible
        referred[layers, expression, queries] = target.referred
    return referred, visible
