"""MTTR's and FTEA's training objective: match tracks to objects, then compare them."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.utils import reduce_mean
from torch import Tensor, nn

from rvos_mm.registry import MODELS, TASK_UTILS, build_part
from rvos_mm.structures import Candidates, TrackTargets

Config = dict[str, Any]


@MODELS.register_module()
class TrackCriterion(nn.Module):
    """Mask and reference losses for each decoder layer, and an optional diversity loss.

    Args:
        assigner: Matches queries to objects, anew for each layer.
        loss_dice, loss_focal: mmdet losses. A row is one object on one frame, even if it is empty.
        loss_ref: On the scores of all queries.
        loss_diversity: On the kernels of all queries, or None.
    """

    def __init__(
        self,
        assigner: Config,
        loss_dice: Config,
        loss_focal: Config,
        loss_ref: Config,
        loss_diversity: Config | None = None,
    ) -> None:
        super().__init__()
        self.assigner = build_part(TASK_UTILS, assigner)
        self.loss_dice = build_part(MODELS, loss_dice)
        self.loss_focal = build_part(MODELS, loss_focal)
        self.loss_ref = build_part(MODELS, loss_ref)
        self.loss_diversity = build_part(MODELS, loss_diversity) if loss_diversity else None

    def forward(self, candidates: Candidates, targets: Sequence[TrackTargets]) -> dict[str, Tensor]:
        """Weighted losses of E expressions. Those of auxiliary layer i have the prefix ``di.``."""
        # Sums over a frame's pixels overflow float16.
        with torch.autocast(candidates.kernels.device.type, enabled=False):
            candidates = candidates.float()
            with torch.no_grad():
                matches = [
                    self.assigner.assign(candidates.tracks(expression), target)
                    for expression, target in enumerate(targets)
                ]
            layers = self._mask_losses(candidates, targets, matches)
            references = self._reference_losses(candidates, targets, matches)

            losses = {}
            for index, (mask_losses, loss_ref) in enumerate(zip(layers, references, strict=True)):
                prefix = f'd{index}.' if index < len(layers) - 1 else ''
                for name, loss in {**mask_losses, 'loss_ref': loss_ref}.items():
                    losses[prefix + name] = loss
            if self.loss_diversity is not None:
                losses['loss_diversity'] = self.loss_diversity(candidates.kernels)
            return losses

    def _mask_losses(
        self, candidates: Candidates, targets: Sequence[TrackTargets], matches: Sequence[Tensor]
    ) -> list[dict[str, Tensor]]:
        """Each layer's losses on the masks of its matched queries; ``matches`` are (L, N)."""
        logits = torch.cat(
            [
                candidates.matched_mask_logits(expression, queries).transpose(1, 2).flatten(1, 2)
                for expression, queries in enumerate(matches)
            ],
            dim=1,
        )
        masks = torch.cat([target.masks.flatten(0, 1) for target in targets])
        size, masks = masks.shape[1:], masks.flatten(1).float()
        num_masks = reduce_mean(masks.new_tensor(len(masks))).clamp(min=1)

        layers = []
        for layer_logits in logits:
            rows = F.interpolate(layer_logits[None].contiguous(), size, mode='bilinear')[0].flatten(
                1
            )
            loss_dice = self.loss_dice(rows, masks, avg_factor=num_masks)
            loss_focal = self.loss_focal(rows, masks, avg_factor=num_masks * size.numel())
            layers.append({'loss_dice': loss_dice, 'loss_focal': loss_focal})
        return layers

    def _reference_losses(
        self, candidates: Candidates, targets: Sequence[TrackTargets], matches: Sequence[Tensor]
    ) -> list[Tensor]:
        """Each layer's loss on the scores, whose labels are those of the matched objects."""
        logits = candidates.score_logits
        visible = torch.zeros_like(logits[..., 0], dtype=torch.bool)  # (L, E, K, Q)
        referred = torch.zeros_like(visible[:, :, 0])  # (L, E, Q)
        layers = torch.arange(len(logits), device=logits.device)[:, None]
        for expression, (target, queries) in enumerate(zip(targets, matches, strict=True)):
            visible[layers, expression, :, queries] = target.visible
            referred[layers, expression, queries] = target.referred
        return [self.loss_ref(*layer) for layer in zip(logits, referred, visible, strict=True)]
