"""Linear layers that are applied to many pixels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PixelLinear(nn.Linear):
    """Runs on the CPU as a 1x1 convolution.

    torch gives those to oneDNN and matrix products to MKL, which is half as fast on AMD processors.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu or torch.compiler.is_compiling():
            return super().forward(input)
        column = input.reshape(1, -1, 1, self.in_features).movedim(-1, 1)
        output = F.conv2d(column, self.weight[..., None, None], self.bias)
        return output.movedim(1, -1).reshape(*input.shape[:-1], self.out_features)


def use_pixel_linears(module: nn.Module) -> None:
    """Replace the linear layers within ``module``. Their parameters stay, under the same names."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            layer = PixelLinear(child.in_features, child.out_features, device='meta')
            layer.weight, layer.bias = child.weight, child.bias
            setattr(module, name, layer)
        else:
            use_pixel_linears(child)
