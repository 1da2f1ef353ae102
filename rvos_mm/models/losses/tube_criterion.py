"""ReferFormer's and NEG's training objective."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from rvos_mm.models.task_modules.boxes import boxes_of_masks, generalized_iou
from rvos_mm.registry import MODELS, build_part
from rvos_mm.structures import (
    MASK_STRIDE,
    BatchCounts,
    BoxedCandidates,
    BoxedTargets,
    TrackTargets,
    take_queries,
)

from .matching_criterion import Config, Losses, MatchingCriterion, matched_labels


@MODELS.register_module()
class TubeCriterion(MatchingCriterion):
    """Only the referred object gets a query. Masks are compared as whole tubes at stride 4.

    Every loss is divided by the number of frames on which a referred object is visible.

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
        return int(visible[referred].sum())

    def layer_losses(
        self, candidates: BoxedCandidates, targets: Sequence[TrackTargets], counts: BatchCounts
    ) -> list[Losses]:
        tubes = list(map(_tubes, targets, candidates.image_sizes))
        with torch.no_grad():
            matches = [
                self.assigner.assign(candidates.boxed_tracks(e), t) for e, t in enumerate(tubes)
            ]
        logits = torch.cat([candidates.matched_mask_logits(*e) for e in enumerate(matches)], dim=1)
        masks = torch.cat([target.masks for target in tubes]).flatten(1).float()
        boxes = torch.cat(list(map(take_queries, candidates.boxes.unbind(1), matches)), dim=2)
        true_boxes = torch.cat([target.boxes for target in tubes]).transpose(0, 1)
        _, visible = matched_labels(candidates.score_logits, tubes, matches)
        divisor = counts.masks

        layers = []
        for layer, score_logits in enumerate(candidates.score_logits):
            losses = self.mask_losses(logits[layer].flatten(1), masks, divisor)
            labels = visible[layer, ..., None]
            losses['loss_cls'] = self.loss_cls(score_logits, labels, avg_factor=divisor)
            if self.supervises_boxes:
                distance = (boxes[layer] - true_boxes).abs().sum()
                overlap = generalized_iou(boxes[layer], true_boxes)
                losses['loss_bbox'] = self.l1_weight * distance / divisor
                losses['loss_giou'] = self.giou_weight * (1 - overlap).sum() / divisor
            layers.append(losses)
        return layers


def _tubes(target: TrackTargets, image_size: Tensor) -> BoxedTargets:
    """Only the referred objects, with their boxes, and the middle pixel of each mask cell."""
    masks, middle = target.masks[target.referred], MASK_STRIDE // 2
    padded = F.pad(masks, (0, middle, 0, middle))  # a last, partial cell may end before its middle
    return BoxedTargets(
        masks=padded[..., middle::MASK_STRIDE, middle::MASK_STRIDE],
        visible=target.visible[target.referred],
        referred=target.referred[target.referred],
        boxes=boxes_of_masks(masks, image_size),
    )
