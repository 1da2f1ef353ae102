"""mmengine's launcher, DDP wrapper and mixed precision all assume a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.dist import is_distributed
from mmengine.model import MMDistributedDataParallel
from mmengine.optim import OptimWrapper
from mmengine.runner import Runner
from torch import distributed, nn


def cpu_has_bfloat16() -> bool:
    """Where it has not, torch emulates bfloat16, about ten times slower than float32."""
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


class CPUCapableRunner(Runner):
    """mmengine's Runner, which without an accelerator runs CPU processes over gloo."""

    def setup_env(self, env_cfg: dict[str, Any]) -> None:
        if get_device() == 'cpu' and self.launcher == 'pytorch' and not is_distributed():
            seconds = env_cfg.get('dist_cfg', {}).get('timeout')
            distributed.init_process_group('gloo', timeout=seconds and timedelta(seconds=seconds))
        super().setup_env(env_cfg)

    def wrap_model(self, model_wrapper_cfg: dict[str, Any] | None, model: nn.Module) -> nn.Module:
        if get_device() != 'cpu' or not self.distributed:
            return super().wrap_model(model_wrapper_cfg, model)
        find_unused = self.cfg.get('find_unused_parameters', False)
        return MMDistributedDataParallel(
            model, broadcast_buffers=False, find_unused_parameters=find_unused
        )

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        wants_amp = isinstance(optim_wrapper, dict) and (
            optim_wrapper.get('type') == 'AmpOptimWrapper'
        )
        if wants_amp and get_device() == 'cpu':
            bfloat16 = optim_wrapper.get('dtype') == 'bfloat16'
            if not bfloat16:
                self.logger.info('float16 needs a GPU, so this run trains in float32.')
            elif not (bfloat16 := cpu_has_bfloat16()):
                self.logger.info('This CPU has no bfloat16, so this run trains in float32.')
            kept = optim_wrapper.keys() - {'loss_scale', 'dtype'}
            optim_wrapper = {key: optim_wrapper[key] for key in kept}
            optim_wrapper['type'] = _CPUBfloat16OptimWrapper if bfloat16 else OptimWrapper
        return super().build_optim_wrapper(optim_wrapper)


class _CPUBfloat16OptimWrapper(OptimWrapper):
    """bfloat16 has float32's range, so it needs no loss scaling."""

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast('cpu', torch.bfloat16):
            yield
