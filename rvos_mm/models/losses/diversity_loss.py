"""FTEA's diversity loss (Eq. 15), which pushes the candidates' kernels apart."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from rvos_mm.errors import check_choice
from rvos_mm.registry import MODELS

_PENALTIES: dict[str, Callable[[Tensor], Tensor]] = {
    'l1': partial(torch.linalg.vector_norm, ord=1),
    # The spectral norm: taken entry by entry, the paper's l2 would be its Frobenius norm again.
    'l2': partial(torch.linalg.matrix_norm, ord=2),
    'frobenius': torch.linalg.matrix_norm,
}


@MODELS.register_module()
class DiversityLoss(BaseModule):
    """``sum over layers of mean over frames of |Z W Z^T - I|_F``, plus a penalty on the learned W.

    The defaults are the paper's. The authors' code is
    ``loss_weight=0.007, layers='last', scaled=True, penalty=None``.

    Args:
        kernel_dims: D.
        layers: Whether 'all' decoder layers count, or only the 'last'.
        scaled: Whether to divide ``Z W Z^T`` by the square root of D.
        penalty: The norm of W that is added once: 'l1', 'l2', 'frobenius' or None.
    """

    def __init__(
        self,
        kernel_dims: int = 8,
        loss_weight: float = 0.07,
        layers: Literal['all', 'last'] = 'all',
        scaled: bool = False,
        penalty: Literal['l1', 'l2', 'frobenius'] | None = 'l1',
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        check_choice('layers', layers, ('all', 'last'))
        check_choice('penalty', penalty, (*_PENALTIES, None))
        self.loss_weight = loss_weight
        self.layers = layers
        self.scale = kernel_dims**-0.5 if scaled else 1.0
        self.penalty = penalty
        self.weight = nn.Parameter(torch.empty(kernel_dims, kernel_dims))
        nn.init.orthogonal_(self.weight, gain=kernel_dims**0.5)

    def forward(self, kernels: Tensor) -> Tensor:
        """Compute the weighted loss of ``kernels`` (L, ..., Q, D)."""
        if self.layers == 'last':
            kernels = kernels[-1:]
        similarity = self.scale * kernels @ self.weight @ kernels.mT
        identity = torch.eye(kernels.shape[-2], device=kernels.device)
        loss = torch.linalg.matrix_norm(similarity - identity).sum(dim=0).mean()
        if self.penalty is not None:
            loss = loss + _PENALTIES[self.penalty](self.weight)
        return self.loss_weight * loss
