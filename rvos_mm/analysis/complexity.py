"""Counting a detector's parameters and arithmetic, part by part."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode


class Complexity(NamedTuple):
    """``flops`` are those of matrix products and convolutions; a multiply-add counts as two."""

    parameters: int
    trainable: int
    flops: int


def complexity_by_part(model: Any, frames: torch.Tensor, text: str) -> dict[str, Complexity]:
    """Run ``model.forward_clip`` on ``frames`` (T, 3, H, W) and one expression.

    Returns:
        Each part by its name, then 'other' for what the detector does itself, then 'total'.
    """
    model.train()  # some backbones freeze their stages only here
    parts = {name: part for name, part in model.named_children() if list(part.parameters())}
    sizes = {name: _sizes(part.parameters()) for name, part in (parts | {'total': model}).items()}
    model.eval().requires_grad_(False)
    with _unfused_attention(), FlopCounterMode(display=False) as counter:
        meters = {name: _Meter(part, counter) for name, part in parts.items()}
        model.forward_clip(frames, [text])

    rows = {name: Complexity(*sizes[name], meters[name].flops) for name in parts}
    total = Complexity(*sizes['total'], counter.get_total_flops())
    rest = (whole - sum(column) for whole, *column in zip(total, *rows.values(), strict=True))
    return rows | {'other': Complexity(*rest), 'total': total}


def _sizes(parameters: Iterable[nn.Parameter]) -> tuple[int, int]:
    counts = [(each.numel(), each.requires_grad) for each in parameters]
    return sum(count for count, _ in counts), sum(count for count, trains in counts if trains)


@contextmanager
def _unfused_attention() -> Iterator[None]:
    """torch's counter does not see into the CPU's fused kernels."""
    with ExitStack() as restore, sdpa_kernel(SDPBackend.MATH):
        mha = torch.backends.mha
        restore.callback(mha.set_fastpath_enabled, mha.get_fastpath_enabled())
        mha.set_fastpath_enabled(False)
        yield


class _Meter:
    """Adds up the FLOPs inside any module of a part, since not every part runs by ``forward``."""

    def __init__(self, part: nn.Module, counter: FlopCounterMode) -> None:
        self.counter = counter
        self.flops = self.depth = 0
        for module in part.modules():
            module.register_forward_pre_hook(self._enter)
            module.register_forward_hook(self._leave)

    def _enter(self, *_: object) -> None:
        if self.depth == 0:
            self.flops -= self.counter.get_total_flops()
        self.depth += 1

    def _leave(self, *_: object) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.flops += self.counter.get_total_flops()
