"""Work on many independent rows, done a few at a time."""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Literal

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

# Values in a piece's largest temporary. On the CPU it then stays in the cache, and its memory is
# reused instead of being mapped anew. A GPU needs large pieces to be kept busy.
CPU_PIECE, GPU_PIECE = 2**21, 2**28


def in_pieces(
    function: Callable[..., Tensor],
    *inputs: Tensor,
    row_size: int,
    dim: int = 0,
    recompute: bool | Literal['if large'] = False,
) -> Tensor:
    """``function(*inputs)``, for a function that treats each row along ``dim`` alone.

    Args:
        row_size: The values that one row adds to the function's largest temporary.
        recompute: Keep no activations for the backward pass, but compute them again. Work is
            large if it makes several pieces.
    """
    rows = max(1, (CPU_PIECE if inputs[0].is_cpu else GPU_PIECE) // row_size)
    large = not torch.compiler.is_compiling() and rows < inputs[0].shape[dim]
    if torch.is_grad_enabled() and (large if recompute == 'if large' else recompute):
        function = partial(checkpoint, function, use_reentrant=False)
    if not large:  # or a compiler plans the memory
        return function(*inputs)
    pieces = zip(*(each.split(rows, dim) for each in inputs), strict=True)
    results = (function(*piece) for piece in pieces)
    if torch.is_grad_enabled():
        return torch.cat(list(results), dim)
    # Each result is copied to its place at once, so that the next one reuses its memory.
    first = next(results)
    whole = first.new_empty(*first.shape[:dim], inputs[0].shape[dim], *first.shape[dim + 1 :])
    for place, result in zip(whole.split(rows, dim), chain([first], results), strict=True):
        place.copy_(result)
    return whole
