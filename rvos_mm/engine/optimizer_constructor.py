"""Building an optimizer without flooding the log."""

from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor
from torch import nn

from rvos_mm.registry import OPTIM_WRAPPER_CONSTRUCTORS


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class SkipFrozenConstructor(DefaultOptimWrapperConstructor):
    """mmengine's constructor, without its warning for each of the text encoder's 200 tensors."""

    def add_params(self, params: list[dict[str, Any]], module: nn.Module, **kwargs: Any) -> None:
        if any(parameter.requires_grad for parameter in module.parameters()):
            super().add_params(params, module, **kwargs)
