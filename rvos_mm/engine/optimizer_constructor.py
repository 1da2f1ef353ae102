"""Building an optimizer that is quick, and does not flood the log."""

from typing import Any

from mmengine.optim import DefaultOptimWrapperConstructor
from torch import nn

from rvos_mm.registry import OPTIM_WRAPPER_CONSTRUCTORS


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class GroupingConstructor(DefaultOptimWrapperConstructor):
    """mmengine's constructor, but parameters with equal settings share a group.

    A group for each tensor would make the optimizer launch its kernels hundreds of times.
    """

    def add_params(self, params: list[dict[str, Any]], module: nn.Module, **kwargs: Any) -> None:
        # mmengine would warn of each of a frozen text encoder's 200 tensors.
        if any(parameter.requires_grad for parameter in module.parameters()):
            super().add_params(params, module, **kwargs)
        if not kwargs:  # the outermost call
            groups: dict[str, dict[str, Any]] = {}
            for group in params:
                tensors = group.pop('params')
                groups.setdefault(repr(group), {**group, 'params': []})['params'] += tensors
            params[:] = groups.values()
