"""What each query predicts: a kernel that draws its mask, and whether the text refers to it."""

from copy import deepcopy
from typing import Any

import torch
from mmdet.models.layers import MLP
from mmengine.model import BaseModule, bias_init_with_prob
from torch import Tensor, nn

from rvos_mm.registry import MODELS


@MODELS.register_module()
class KernelHead(MLP):
    """Maps queries (..., C) to dynamic 1x1 kernels (..., D)."""

    def __init__(
        self,
        embed_dims: int = 256,
        kernel_dims: int = 8,
        num_layers: int = 2,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(embed_dims, embed_dims, kernel_dims, num_layers)
        self.kernel_dims = kernel_dims
        self.init_cfg = init_cfg


@MODELS.register_module()
class ReferenceHead(nn.Linear, BaseModule):
    """Maps queries (..., C) to logits (..., 2), of which class 0 is "referred and visible"."""

    def __init__(self, embed_dims: int = 256, init_cfg: dict[str, Any] | None = None) -> None:
        super().__init__(embed_dims, 2)
        self.init_cfg = init_cfg


@MODELS.register_module()
class ClassHead(BaseModule):
    """Maps each decoder layer's queries (L, ..., C) to sigmoid logits (L, ..., classes).

    It trains with the one class "referred and visible". Released heads with object categories
    load for testing.

    Args:
        restart_for_fine_tuning: Whether a run that starts from ``load_from`` leaves out the
            checkpoint's head, as ReferFormer does.
    """

    def __init__(
        self,
        num_layers: int,
        embed_dims: int = 256,
        restart_for_fine_tuning: bool = True,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.restart_for_fine_tuning = restart_for_fine_tuning
        layer = nn.Linear(embed_dims, 1)
        nn.init.constant_(layer.bias, bias_init_with_prob(0.01))
        self.layers = nn.ModuleList(deepcopy(layer) for _ in range(num_layers))

    def forward(self, queries: Tensor) -> Tensor:
        return torch.stack([layer(x) for layer, x in zip(self.layers, queries, strict=True)])

    def adapt_weights(self, weights: dict[str, Tensor], fine_tuning: bool) -> str | None:
        if fine_tuning and self.restart_for_fine_tuning:
            weights.update(self.state_dict())
            return 'it starts afresh'
        own = self.get_parameter('layers.0.weight')
        stored = weights.get('layers.0.weight', own)
        if fine_tuning or len(stored) == len(own):
            return None
        for index in range(len(self.layers)):
            self.layers[index] = nn.Linear(own.shape[1], len(stored)).to(own)
        return f'it has {len(stored)} classes, as the checkpoint does'
