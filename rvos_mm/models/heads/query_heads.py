"""What each query predicts: a kernel that draws its mask, and whether the text refers to it."""

from mmdet.models.layers import MLP
from torch import nn

from rvos_mm.registry import MODELS


@MODELS.register_module()
class KernelHead(MLP):
    """Maps queries (..., C) to dynamic 1x1 kernels (..., D)."""

    def __init__(self, embed_dims: int = 256, kernel_dims: int = 8, num_layers: int = 2) -> None:
        super().__init__(embed_dims, embed_dims, kernel_dims, num_layers)
        self.kernel_dims = kernel_dims


@MODELS.register_module()
class ReferenceHead(nn.Linear):
    """Maps queries (..., C) to logits (..., 2), of which class 0 is "referred and visible"."""

    def __init__(self, embed_dims: int = 256) -> None:
        super().__init__(embed_dims, 2)
