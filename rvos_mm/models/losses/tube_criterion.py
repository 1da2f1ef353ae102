"""ReferFormer's and NEG's training objective."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from rvos_mm.errors import ConfigError
from rvos_mm.models.task_modules.boxes import boxes_of_masks, generalized_iou
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import MASK_STRIDE, BatchCounts, Candidates, Matches, TrackTargets

from .matching_criterion import Config, Losses, MatchingCriterion


@MODELS.register_module()
class TubeCriterion(MatchingCriterion):
    """Only the referred object gets a query. Masks are compared as whole tubes at stride 4.

    An expression that refers to several objects is trained on their union, as in MeViS's own
    baseline. Every loss is divided by the number of frames on which a referred object is visible.

    Args:
        loss_cls: An mmdet loss on the sigmoid scores of all queries.
        l1_weight, giou_weight: Of the box losses, which also count frames without the object.
        **kwargs: See :class:`MatchingCriterion`.
    """

    def __init__(
        self, loss_cls: Config, l1_weight: float = 5.0, giou_weight: float = 2.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.loss_cls = build_part(MODELS, loss_cls)
        self.l1_weight = l1_weight
        self.giou_weight = giou_weight
        self.supervises_boxes = bool(l1_weight or giou_weight)

    def count_masks(self, visible: Tensor, referred: Tensor) -> int:
        return int(visible[referred].any(dim=0).sum())

    def supervised(self, targets: TrackTargets, candidates: Candidates) -> TrackTargets:
        """The union of the referred objects, its box, and the middle pixel of each mask cell."""
        if candidates.image_sizes is None:
            raise ConfigError('TubeCriterion needs a detector with boxes, such as ReferFormer.')
        # No object, if the expression refers to none.
        count = int(targets.referred.any())
        masks = targets.masks[targets.referred].any(dim=0, keepdim=True)[:count]
        middle = MASK_STRIDE // 2
        padded = F.pad(masks, (0, middle, 0, middle))  # a last cell may end before its middle
        return TrackTargets(
            masks=padded[..., middle::MASK_STRIDE, middle::MASK_STRIDE],
            visible=targets.referred_and_visible.any(dim=0, keepdim=True)[:count],
            referred=targets.referred.new_ones(count),
            boxes=boxes_of_masks(masks, candidates.image_sizes[0]),
        )

    def layer_losses(self, matches: Matches, counts: BatchCounts) -> Losses:
        divisor = counts.masks
        losses = self.mask_losses(matches.mask_logits.flatten(1), matches.masks.flatten(1), divisor)
        labels = matches.visible[..., None]
        losses['loss_cls'] = self.loss_cls(matches.score_logits, labels, avg_factor=divisor)
        if self.supervises_boxes:
            assert matches.boxes is not None and matches.true_boxes is not None
            distance = (matches.boxes - matches.true_boxes).abs().sum()
            overlap = generalized_iou(matches.boxes, matches.true_boxes)
            losses['loss_bbox'] = self.l1_weight * distance / divisor
            losses['loss_giou'] = self.giou_weight * (1 - overlap).sum() / divisor
        return losses
