"""Working on feature maps (E, K, h, w, C), whose channels stay last because that is quicker."""

from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .pieces import in_pieces


def on_frames(function: Callable[[Tensor], Tensor], maps: Tensor) -> Tensor:
    """Apply a function of images (M, C, h, w) to ``maps``."""
    images = maps.flatten(0, 1).movedim(-1, 1).contiguous(memory_format=torch.channels_last)
    return function(images).movedim(1, -1).unflatten(0, maps.shape[:2])


def resize_maps(maps: Tensor, size: Sequence[int], mode: str) -> Tensor:
    return on_frames(partial(F.interpolate, size=size, mode=mode), maps)


def frame_by_frame(method: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Run a module's method, in which frames do not meet, on a few frames at a time.

    Its positional arguments are maps, of which the last may be None. Its keyword arguments are
    passed whole. The module's ``embed_dims`` sizes the pieces, and its ``with_cp`` recomputes them.
    """

    @wraps(method)
    def in_turn(module: Any, *maps: Tensor | None, **shared: Any) -> Tensor:
        given = [each for each in maps if each is not None]
        row_size = given[0][:, 0, ..., 0].numel() * module.embed_dims
        function = partial(method, module, **shared)
        return in_pieces(function, *given, row_size=row_size, dim=1, recompute=module.with_cp)

    return in_turn
