"""The loop of both pre-trainings, which take a minute and need no Runner."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from mmengine.optim import OptimWrapper
from torch import Tensor, nn
from tqdm import trange

LEARNING_RATE = 3e-3
# Only its tables of biases tell Video Swin where a token is, so it learns as fast as they do.
TABLE_LEARNING_RATE = 3e-2
WARM_UP_STEPS = 30


def minimise(
    loss: Callable[[], Tensor], parts: Sequence[nn.Module], steps: int, title: str
) -> None:
    """Train ``parts`` on ever new draws of ``loss``. The rate falls to 0 over the second half."""
    tables: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in nn.ModuleList(parts).named_parameters():
        (tables if name.endswith('bias_table') else others).append(parameter)
    groups: list[dict[str, Any]] = [
        dict(params=others),
        dict(params=tables, lr=TABLE_LEARNING_RATE),
    ]
    adam = torch.optim.AdamW(groups, LEARNING_RATE, weight_decay=1e-4, fused=True)
    optimizer = OptimWrapper(adam, clip_grad=dict(max_norm=1.0))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        adam, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
    )
    for _ in trange(steps, desc=title, mininterval=5):
        optimizer.update_params(loss())
        schedule.step()
