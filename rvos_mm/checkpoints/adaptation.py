"""The few changes of a model that a checkpoint can be carried across."""

from collections import defaultdict
from collections.abc import Mapping

from mmengine.logging import print_log
from torch import Tensor, nn


def adapt_weights(
    model: nn.Module, weights: Mapping[str, Tensor], fine_tuning: bool
) -> dict[str, Tensor]:
    """Let each module that has an ``adapt_weights`` edit its share of ``weights``; log what it did.

    That method takes the module's weights, which it changes in place, and whether a training run
    starts from them. It returns a description of its change, or None.
    """
    adapted, changes = dict(weights), defaultdict(list)
    for name, module in list(model.named_modules()):
        if callable(adapt := getattr(module, 'adapt_weights', None)):
            prefix = f'{name}.'
            share = {k.removeprefix(prefix): v for k, v in weights.items() if k.startswith(prefix)}
            if change := adapt(share, fine_tuning):
                adapted |= {prefix + key: value for key, value in share.items()}
                changes[change].append(name)
    for change, (first, *others) in changes.items():
        more = f' and {len(others)} more' if others else ''
        print_log(f'Loading {first}{more}: {change}.', logger='current')
    return adapted
