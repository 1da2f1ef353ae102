"""The types that a network may compute in. Naming them needs no torch."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

PRECISIONS = ('float32', 'bfloat16', 'float16')


def computing_in(precision: str, device_type: str) -> AbstractContextManager[Any]:
    """torch's autocast to ``precision``. float32 leaves a caller's own autocast in effect."""
    import torch

    if precision == 'float32':
        return nullcontext()
    return torch.autocast(device_type, getattr(torch, precision))
