"""Predictions and targets. A track is one query, or one object, followed through a clip."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor


class Tracks(NamedTuple):
    """Every query's score and mask. Leading axes are expressions or decoder layers.

    Attributes:
        score_logits: (..., K, Q, 2). Class 0 is "referred and visible".
        mask_logits: (..., K, Q, h, w) at stride 4, padding included.
    """

    score_logits: Tensor
    mask_logits: Tensor


@dataclass(frozen=True)
class Candidates:
    """Tracks whose masks are not rendered yet, so that only the needed ones ever are.

    Attributes:
        score_logits: (L, E, K, Q, 2). The last layer is the prediction.
        kernels: (L, E, K, Q, D).
        mask_features: (E, K, D, h, w), to which the kernels of all layers apply.
    """

    score_logits: Tensor
    kernels: Tensor
    mask_features: Tensor

    @property
    def scores(self) -> Tensor:
        """(E, K, Q) probability that a query is the referred object and is visible."""
        return self.score_logits[-1].float().softmax(dim=-1)[..., 0]

    def tracks(self, expression: int) -> Tracks:
        """All queries of one expression, with the L layers as the leading axis."""
        mask_logits = _render(self.kernels[:, expression], self.mask_features[expression])
        return Tracks(self.score_logits[:, expression], mask_logits)

    def matched_mask_logits(self, expression: int, queries: Tensor) -> Tensor:
        """(L, K, N, h, w) masks of one expression's ``queries`` (L, N), which differ by layer."""
        kernels = self.kernels[:, expression].take_along_dim(queries[:, None, :, None], dim=2)
        return _render(kernels, self.mask_features[expression])

    def final_mask_logits(self, queries: Tensor | None = None) -> Tensor:
        """(E, K, n, h, w) last-layer masks of each expression's ``queries`` (E, n), or of all."""
        kernels = self.kernels[-1]
        if queries is not None:
            kernels = kernels.take_along_dim(queries[:, None, :, None], dim=2)
        return _render(kernels, self.mask_features)

    def float(self) -> 'Candidates':
        return Candidates(
            self.score_logits.float(), self.kernels.float(), self.mask_features.float()
        )


def _render(kernels: Tensor, features: Tensor) -> Tensor:
    return torch.einsum('...qd,...dhw->...qhw', kernels, features)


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

    @property
    def referred_and_visible(self) -> Tensor:
        """(N, K) bool, the score's target."""
        return self.referred[:, None] & self.visible
