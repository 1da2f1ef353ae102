"""ReferFormer's mask head, in which each query writes the weights of a small network."""

from typing import Any

import torch
from mmdet.models.layers import MLP
from mmengine.model import xavier_init
from torch import Tensor

from rvos_mm.registry import MODELS
from rvos_mm.structures import MASK_STRIDE


@MODELS.register_module()
class DynamicConvHead(MLP):
    """Maps queries (..., C) to kernels (..., D): the parameters of three 1x1 convolutions."""

    def __init__(
        self,
        embed_dims: int = 256,
        hidden_channels: int = 8,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        hidden = hidden_channels
        weights, biases = [hidden * (embed_dims + 2), hidden * hidden, hidden], [hidden, hidden, 1]
        super().__init__(embed_dims, embed_dims, sum(weights + biases), num_layers=3)
        self.hidden_channels = hidden_channels
        self.parameter_counts = weights + biases
        self.init_cfg = init_cfg
        for layer in self.layers:
            xavier_init(layer, distribution='uniform')

    def convolve(self, kernels: Tensor, features: Tensor, centres: Tensor) -> Tensor:
        """Run each query's network on each cell's features and its offset from the query's box.

        Args:
            kernels: (L, E, K, Q, D).
            features: (E, K, C, h, w).
            centres: (L, E, K, Q, 2) x and y of the boxes, in pixels.

        Returns:
            Mask logits (L, E, K, Q, h, w).
        """
        channels, height, width = features.shape[-3:]
        w1, w2, w3, b1, b2, b3 = kernels.float()[..., None].split(self.parameter_counts, dim=-2)
        w1, w2 = (weight[..., 0].unflatten(-1, (self.hidden_channels, -1)) for weight in (w1, w2))
        rows, columns = (torch.arange(side, device=features.device) for side in (height, width))
        cells = (torch.cartesian_prod(rows, columns).T.flip(0) + 0.5) * MASK_STRIDE

        # Splitting the first layer spares a copy of the features for each query.
        x = torch.einsum('lekqoc,ekcp->lekqop', w1[..., :channels], features.flatten(-2))
        with torch.autocast(x.device.type, enabled=False):  # bfloat16 cannot count to 640
            x = x + w1[..., channels:] @ (centres[..., None] - cells) + b1
        x = w2 @ x.relu() + b2
        return (w3.mT @ x.relu() + b3)[..., 0, :].unflatten(-1, (height, width))
