"""ReferFormer's predictions: each query also has a box, and its kernel is a small network."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from .tracks import Candidates, Choices, TrackTargets

MASK_STRIDE = 4


class BoxedTracks(NamedTuple):
    """:class:`Tracks` with ``boxes`` (..., K, Q, 4)."""

    score_logits: Tensor
    mask_logits: Tensor
    boxes: Tensor


@dataclass(frozen=True)
class BoxedTargets(TrackTargets):
    """:class:`TrackTargets` with ``boxes`` (N, K, 4), and masks at the predictions' stride."""

    boxes: Tensor


def dynamic_parameter_counts(channels: int, hidden: int) -> list[int]:
    """The three weights, then the three biases, of a query's 1x1 convolutions."""
    return [hidden * (channels + 2), hidden * hidden, hidden, hidden, hidden, 1]


@dataclass(frozen=True)
class BoxedCandidates(Candidates):
    """Candidates whose ``kernels`` hold the dynamic parameters, then the box's centre in pixels.

    Attributes:
        queries: (L, E, K, Q, C).
        boxes: (L, E, K, Q, 4) centre and size as fractions of the unpadded frame.
        image_sizes: (E, 2) unpadded width and height.
        hidden_channels: The width of the dynamic convolutions.
    """

    queries: Tensor
    boxes: Tensor
    image_sizes: Tensor
    hidden_channels: int

    @property
    def scores(self) -> Tensor:
        """(E, K, Q) probability of the class that is likeliest over the query's track."""
        scores = self.score_logits[-1].float().sigmoid()
        best_class = scores.mean(dim=1, keepdim=True).argmax(dim=-1, keepdim=True)
        return scores.take_along_dim(best_class, dim=-1)[..., 0]

    @property
    def descriptors(self) -> Tensor:
        return self.queries

    def render(self, kernels: Tensor, features: Tensor) -> Tensor:
        """Run the convolutions on each cell's features and its offset from the box's centre."""
        channels, height, width = features.shape[-3:]
        hidden = self.hidden_channels
        counts = dynamic_parameter_counts(channels, hidden)
        w1, w2, w3, b1, b2, b3, centre = kernels[..., None].split([*counts, 2], dim=-2)
        w1, w2 = (weight[..., 0].unflatten(-1, (hidden, -1)) for weight in (w1, w2))

        # Splitting the first layer spares a copy of the features for each query.
        x = torch.einsum('...qoc,...cp->...qop', w1[..., :channels], features.flatten(-2))
        rows, columns = (torch.arange(side, device=x.device) for side in (height, width))
        cells = (torch.cartesian_prod(rows, columns).T.flip(0) + 0.5) * MASK_STRIDE
        with torch.autocast(x.device.type, enabled=False):  # bfloat16 cannot count to 640
            x = x + w1[..., channels:] @ (centre - cells) + b1
        x = w2 @ x.relu() + b2
        return (w3.mT @ x.relu() + b3)[..., 0, :].unflatten(-1, (height, width))

    def choices(self) -> Choices:
        """The few queries' masks are smaller than the features that they are made from."""
        masks = self.final_mask_logits()
        identity = torch.eye(masks.shape[2]).to(masks).expand(*masks.shape[:2], -1, -1)
        return Choices(self.scores, identity, masks)

    def boxed_tracks(self, expression: int) -> BoxedTracks:
        return BoxedTracks(*self.tracks(expression), self.boxes[:, expression])
