"""What the losses compare a detector's predictions with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce, get_world_size
from torch import Tensor

from rvos_mm.errors import DataError

from .data_sample import RVOSDataSample


class BatchCounts(NamedTuple):
    """The numbers of supervised masks and of expressions, by which the losses are divided."""

    masks: float
    expressions: float

    def over_processes(self) -> 'BatchCounts':
        """The mean of all processes' counts, since their gradients are averaged. All must call."""
        all_reduce(totals := torch.tensor(self))
        return BatchCounts(*(max(total, 1) / get_world_size() for total in totals.tolist()))


def referred_objects(sample: RVOSDataSample, expression: int) -> Tensor:
    """(N,) bool."""
    meant = sample.expressions[expression].object_ids
    return torch.tensor([id_ in meant for id_ in sample.gt_instances.ids], dtype=torch.bool)


@dataclass(frozen=True)
class TrackTargets:
    """The ground truth for one expression: all objects of its clip, not only the referred ones.

    Attributes:
        masks: (N, K, H, W) bool, padded like the frames.
        visible: (N, K) bool.
        referred: (N,) bool.
        boxes: (N, K, 4) centre and size, if the criterion uses boxes.
    """

    masks: Tensor
    visible: Tensor
    referred: Tensor
    boxes: Tensor | None = None

    @classmethod
    def of_sample(
        cls, sample: RVOSDataSample, expressions: Sequence[int], like: Tensor
    ) -> list[Self]:
        """The targets of some ``expressions``, padded and placed ``like`` frames (..., H, W)."""
        objects, (height, width) = sample.gt_instances, sample.img_shape
        if objects.masks.shape[2:] != (height, width):
            raise DataError(
                f'Training needs masks of the size of the frames, {sample.img_shape}, but video '
                f'{sample.video_id} has {tuple(objects.masks.shape[2:])}. Check the pipeline.'
            )
        padding = 0, like.shape[-1] - width, 0, like.shape[-2] - height
        masks = F.pad(objects.masks.to(like.device), padding)
        visible = objects.visible.to(like.device)
        return [cls(masks, visible, referred_objects(sample, i).to(visible)) for i in expressions]

    @property
    def referred_and_visible(self) -> Tensor:
        """(N, K) bool, the score's target."""
        return self.referred[:, None] & self.visible


@dataclass(frozen=True)
class Matches:
    """One decoder layer's predictions beside their targets, after the Hungarian matching.

    M is the number of objects in the batch that were given a query.

    Attributes:
        mask_logits: (M, K, H, W) of the matched queries, at the size of ``masks``.
        masks: (M, K, H, W), 1.0 on the object and 0.0 elsewhere.
        boxes, true_boxes: (M, K, 4), or None if the criterion uses no boxes.
        score_logits: (E, K, Q, classes) of all queries.
        referred: (E, Q) bool, True for a query that is matched to a referred object.
        visible: (E, K, Q) bool, True where a query's object is visible.
    """

    mask_logits: Tensor
    masks: Tensor
    boxes: Tensor | None
    true_boxes: Tensor | None
    score_logits: Tensor
    referred: Tensor
    visible: Tensor
