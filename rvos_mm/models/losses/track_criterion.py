"""MTTR's and FTEA's training objective."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import BatchCounts, Candidates, TrackTargets

from .matching_criterion import Config, Losses, MatchingCriterion, matched_labels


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

    def layer_losses(
        self, candidates: Candidates, targets: Sequence[TrackTargets], counts: BatchCounts
    ) -> list[Losses]:
        with torch.no_grad():
            matches = [self.assigner.assign(candidates.tracks(e), t) for e, t in enumerate(targets)]
        logits = torch.cat(
            [candidates.matched_mask_logits(*each).flatten(1, 2) for each in enumerate(matches)],
            dim=1,
        )
        masks = torch.cat([target.masks.flatten(0, 1) for target in targets])
        size, masks = masks.shape[1:], masks.flatten(1).float()
        share = len(targets) / counts.expressions
        referred, visible = matched_labels(candidates.score_logits, targets, matches)

        layers = []
        for layer, score_logits in enumerate(candidates.score_logits):
            upsampled = F.interpolate(logits[layer, None].contiguous(), size, mode='bilinear')[0]
            losses = self.mask_losses(upsampled.flatten(1), masks, counts.masks)
            losses['loss_ref'] = share * self.loss_ref(
                score_logits, referred[layer], visible[layer]
            )
            layers.append(losses)
        return layers
