"""Building an optimizer that is quick, and does not flood the log."""

from typing import Any

from mmengine.logging import print_log
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from torch import nn

from rvos_mm.errors import ConfigError, check_choice
from rvos_mm.registry import OPTIM_WRAPPER_CONSTRUCTORS

_PARAMWISE_KEYS = (
    *('custom_keys', 'bypass_duplicate', 'bias_lr_mult', 'dcn_offset_lr_mult'),
    *('bias_decay_mult', 'norm_decay_mult', 'dwconv_decay_mult', 'flat_decay_mult'),
)


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class GroupingConstructor(DefaultOptimWrapperConstructor):
    """mmengine's constructor, but parameters with equal settings share a group.

    A group for each tensor would make the optimizer launch its kernels hundreds of times.
    """

    def __call__(self, model: nn.Module) -> OptimWrapper:
        wrapper = super().__call__(model)
        self._check_settings(model, ('lr_mult', 'decay_mult', *wrapper.optimizer.defaults))
        return wrapper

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
            self._log_groups(params, module)

    def _check_settings(self, model: nn.Module, group_settings: tuple[str, ...]) -> None:
        """mmengine passes over misspelt ones."""
        for key in self.paramwise_cfg:
            check_choice('A key of paramwise_cfg', key, _PARAMWISE_KEYS)
        model = getattr(model, 'module', model)
        names = [name for name, _ in model.named_parameters(remove_duplicate=False)]
        for key, settings in self.paramwise_cfg.get('custom_keys', {}).items():
            for setting in settings:
                check_choice(f'A key of custom_keys.{key}', setting, group_settings)
            if not any(key in f'.{name}' for name in names):
                parts = dict.fromkeys(name.partition('.')[0] for name in names)
                raise ConfigError(
                    f'optim_wrapper.paramwise_cfg.custom_keys.{key} matches the name of no '
                    f'parameter. The names begin with {", ".join(parts)}.'
                )

    def _log_groups(self, groups: list[dict[str, Any]], model: nn.Module) -> None:
        names = {parameter: name for name, parameter in model.named_parameters()}
        for group in groups:
            parts = dict.fromkeys(names[each].partition('.')[0] for each in group['params'])
            print_log(
                f'{sum(each.numel() for each in group["params"]):,} parameters train with '
                f'lr={group.get("lr", self.base_lr):g} and '
                f'weight_decay={group.get("weight_decay", self.base_wd)}, in {", ".join(parts)}.',
                logger='current',
            )
