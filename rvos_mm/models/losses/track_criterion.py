"""MTTR's and FTEA's training objective."""

from typing import Any

from torch import Tensor

from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import BatchCounts, Matches

from .matching_criterion import Config, Losses, MatchingCriterion


@MODELS.register_module()
class TrackCriterion(MatchingCriterion):
    """Every annotated object gets a query. Masks are compared frame by frame at full size.

    Args:
        loss_ref: On the scores of all queries.
        **kwargs: See :class:`MatchingCriterion`.
    """

    def __init__(self, loss_ref: Config, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.loss_ref = build_part(MODELS, loss_ref)

    def count_masks(self, visible: Tensor, referred: Tensor) -> int:
        return visible.numel()

    def layer_losses(self, matches: Matches, counts: BatchCounts) -> Losses:
        logits, masks = (x.flatten(0, 1).flatten(1) for x in (matches.mask_logits, matches.masks))
        share = len(matches.score_logits) / counts.expressions
        loss_ref = self.loss_ref(matches.score_logits, matches.referred, matches.visible)
        return self.mask_losses(logits, masks, counts.masks) | {'loss_ref': share * loss_ref}
