"""What the objectives of all our models share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule, ModuleDict
from torch import Tensor

from rvos_mm.errors import ConfigError
from rvos_mm.registry import MODELS, TASK_UTILS, build_part
from rvos_mm.structures import BatchCounts, Candidates, Matches, TrackTargets

Config = dict[str, Any]
Losses = dict[str, Tensor]
DrawMasks = Callable[[Candidates], Tensor]


class MatchingCriterion(BaseModule, ABC):
    """Match queries to objects, anew for each decoder layer, then compare them.

    Args:
        loss_dice, loss_focal: mmdet losses, on the masks of the matched queries.
        loss_diversity: On the kernels of all queries, or None.
        extra_losses: More losses, by the names under which they are logged. Each is called with
            every layer's :class:`Matches`, and returns its weighted mean over them.
    """

    def __init__(
        self,
        assigner: Config,
        loss_dice: Config,
        loss_focal: Config,
        loss_diversity: Config | None = None,
        extra_losses: Mapping[str, Config | None] | None = None,
        init_cfg: Config | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.assigner = build_part(TASK_UTILS, assigner)
        self.loss_dice = build_part(MODELS, loss_dice)
        self.loss_focal = build_part(MODELS, loss_focal)
        self.loss_diversity = build_part(MODELS, loss_diversity) if loss_diversity else None
        self.extra_losses = ModuleDict()
        for name, loss in (extra_losses or {}).items():
            if not name.startswith('loss_'):  # mmengine would log it, but not train on it
                raise ConfigError(f'Name the extra loss {name!r} as loss_{name}.')
            if loss is not None:
                self.extra_losses[name] = build_part(MODELS, loss)

    @abstractmethod
    def count_masks(self, visible: Tensor, referred: Tensor) -> int:
        """One expression's share of the mask losses' divisor; see :class:`TrackTargets`."""

    @abstractmethod
    def layer_losses(self, matches: Matches, counts: BatchCounts) -> Losses:
        """The weighted losses of one decoder layer."""

    def supervised(self, targets: TrackTargets, candidates: Candidates) -> TrackTargets:
        """The objects of one expression that get a query: by default all."""
        return targets

    def compile(self, **options: Any) -> None:
        """Only what each decoder layer repeats. The matching itself needs the host."""
        self.layer_losses = torch.compile(self.layer_losses, **options)  # type: ignore[method-assign]

    def forward(
        self,
        candidates: Candidates,
        draw_masks: DrawMasks,
        targets: Sequence[TrackTargets],
        counts: BatchCounts,
    ) -> Losses:
        """Weighted losses of E expressions. Those of auxiliary layer i have the prefix ``di.``."""
        share = len(targets) / counts.expressions  # of the optimizer step
        # Sums over a frame's pixels overflow float16.
        with torch.autocast(candidates.kernels.device.type, enabled=False):
            candidates = candidates.in_float32()
            *auxiliary, last = (
                self._with_extra_losses(self.layer_losses(matches, counts), matches, share)
                for matches in self.match(candidates, draw_masks, targets)
            )
            if self.loss_diversity is not None:
                last['loss_diversity'] = share * self.loss_diversity(candidates.descriptors)
        named = {
            f'd{i}.{name}': x for i, layer in enumerate(auxiliary) for name, x in layer.items()
        }
        return last | named

    def match(
        self, candidates: Candidates, draw_masks: DrawMasks, targets: Sequence[TrackTargets]
    ) -> Iterator[Matches]:
        """Yield the matches of each layer. Only the matched masks are drawn with gradients."""
        by_expression = [candidates.of_expression(index) for index in range(len(targets))]
        targets = list(map(self.supervised, targets, by_expression))
        with torch.no_grad():
            pairs = zip(by_expression, targets, strict=True)
            costs = [self.assigner.costs(each, draw_masks(each), truth) for each, truth in pairs]
        queries = self.assigner.assign(costs)

        matched = list(map(Candidates.of_queries, by_expression, queries))
        mask_logits = _by_object([draw_masks(each) for each in matched])
        masks = torch.cat([each.masks for each in targets]).float()
        boxes = true_boxes = None
        if true := [each.boxes for each in targets if each.boxes is not None]:
            boxes = _by_object([each.boxes for each in matched if each.boxes is not None])
            true_boxes = torch.cat(true)
        referred, visible = _query_labels(candidates.score_logits, targets, queries)

        for layer, logits in enumerate(mask_logits):
            if logits.shape != masks.shape:
                logits = F.interpolate(logits, masks.shape[-2:], mode='bilinear')
            yield Matches(
                mask_logits=logits,
                masks=masks,
                boxes=None if boxes is None else boxes[layer],
                true_boxes=true_boxes,
                score_logits=candidates.score_logits[layer],
                referred=referred[layer],
                visible=visible[layer],
            )

    def mask_losses(self, logits: Tensor, masks: Tensor, divisor: float) -> Losses:
        """Compare rows (n, pixels). Each row counts once, and their sum is divided."""
        return {
            'loss_dice': self.loss_dice(logits, masks, avg_factor=divisor),
            'loss_focal': self.loss_focal(logits, masks, avg_factor=divisor * masks.shape[1]),
        }

    def _with_extra_losses(self, losses: Losses, matches: Matches, share: float) -> Losses:
        for name, loss in self.extra_losses.items():
            if name in losses or name == 'loss_diversity':
                raise ConfigError(f'The criterion has its own {name}. Rename the extra loss.')
            # The mean over no masks would be NaN.
            nothing = matches.mask_logits.sum()
            losses[name] = share * loss(matches) if len(matches.masks) else nothing
        return losses


def _by_object(matched: Sequence[Tensor]) -> Tensor:
    """Join the expressions' (L, 1, K, N, ...) into (L, M, K, ...)."""
    return torch.cat([each[:, 0].transpose(1, 2) for each in matched], dim=1).contiguous()


def _query_labels(
    score_logits: Tensor, targets: Sequence[TrackTargets], queries: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Whether each query's object is referred (L, E, Q) and visible (L, E, K, Q)."""
    visible = torch.zeros_like(score_logits[..., 0], dtype=torch.bool)
    referred = torch.zeros_like(visible[:, :, 0])
    layers = torch.arange(len(visible), device=visible.device)[:, None]
    for expression, (target, matched) in enumerate(zip(targets, queries, strict=True)):
        visible[layers, expression, :, matched] = target.visible
        referred[layers, expression, matched] = target.referred
    return referred, visible
