"""Predictions and targets. A track is one query, or one object, followed through a clip."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from rvos_mm.errors import DataError

from .data_sample import RVOSDataSample


class Tracks(NamedTuple):
    """Every query's score and mask. Leading axes are expressions or decoder layers.

    Attributes:
        score_logits: (..., K, Q, classes). MTTR's class 0 of 2 is "referred and visible";
            ReferFormer has a sigmoid for each class, and usually one class.
        mask_logits: (..., K, Q, h, w) at stride 4, padding included.
    """

    score_logits: Tensor
    mask_logits: Tensor


class Choices(NamedTuple):
    """The last layer's tracks in their smallest form, in which they wait for one to be chosen.

    Attributes:
        scores: (E, K, Q) probabilities.
        weights, basis: (E, K, Q, D) and (E, K, D, h, w). Their product is the mask logits.
    """

    scores: Tensor
    weights: Tensor
    basis: Tensor

    def mask_logits(self, queries: Tensor | None = None) -> Tensor:
        """(E, K, n, h, w) masks of each expression's ``queries`` (E, n), or of all."""
        weights = self.weights if queries is None else take_queries(self.weights, queries)
        return _combine(weights, self.basis)


@dataclass(frozen=True)
class Candidates:
    """Tracks whose masks are not rendered yet, so that only the needed ones ever are.

    Attributes:
        score_logits: (L, E, K, Q, classes). The last layer is the prediction.
        kernels: (L, E, K, Q, D).
        mask_features: (E, K, C, h, w), to which the kernels of all layers apply.
    """

    score_logits: Tensor
    kernels: Tensor
    mask_features: Tensor

    @property
    def scores(self) -> Tensor:
        """(E, K, Q) probability that a query is the referred object and is visible."""
        return self.score_logits[-1].float().softmax(dim=-1)[..., 0]

    @property
    def descriptors(self) -> Tensor:
        """(L, E, K, Q, ·), what a diversity loss keeps apart."""
        return self.kernels

    def render(self, kernels: Tensor, features: Tensor) -> Tensor:
        """Apply ``kernels`` (..., n, D) to ``features`` (..., C, h, w), for (..., n, h, w)."""
        return _combine(kernels, features)

    def tracks(self, expression: int) -> Tracks:
        """All queries of one expression, with the L layers as the leading axis."""
        mask_logits = self.render(self.kernels[:, expression], self.mask_features[expression])
        return Tracks(self.score_logits[:, expression], mask_logits)

    def matched_mask_logits(self, expression: int, queries: Tensor) -> Tensor:
        """(L, N, K, h, w) masks of one expression's ``queries`` (L, N), which differ by layer."""
        kernels = take_queries(self.kernels[:, expression], queries)
        return self.render(kernels, self.mask_features[expression]).transpose(1, 2)

    def final_mask_logits(self) -> Tensor:
        """(E, K, Q, h, w), the last layer's masks."""
        return self.render(self.kernels[-1], self.mask_features)

    def choices(self) -> Choices:
        return Choices(self.scores, self.kernels[-1], self.mask_features)

    def in_float32(self) -> Self:
        tensors = {name: x.float() for name, x in vars(self).items() if isinstance(x, Tensor)}
        return replace(self, **tensors)


def _combine(weights: Tensor, basis: Tensor) -> Tensor:
    return torch.einsum('...qd,...dhw->...qhw', weights, basis)


def take_queries(values: Tensor, queries: Tensor) -> Tensor:
    """Pick ``queries`` (M, n), the same on each frame, from ``values`` (M, K, Q, ·)."""
    return values.take_along_dim(queries[:, None, :, None], dim=2)


class BatchCounts(NamedTuple):
    """What losses are divided by: a whole optimizer step's numbers, over that of its processes."""

    masks: float
    expressions: float


def referred_objects(sample: RVOSDataSample, expression: int) -> Tensor:
    """(N,) bool."""
    meant = sample.expressions[expression].object_ids
    return torch.tensor([id_ in meant for id_ in sample.gt_instances.ids], dtype=torch.bool)


@dataclass(frozen=True)
class TrackTargets:
    """The ground truth for one expression: all objects of its clip, not only the referred one.

    Attributes:
        masks: (N, K, H, W) bool, padded like the frames.
        visible: (N, K) bool.
        referred: (N,) bool.
    """

    masks: Tensor
    visible: Tensor
    referred: Tensor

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
