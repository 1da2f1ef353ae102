"""Starting parts from pretrained files, with no layer left random and no code run.

mmengine's ``init_cfg=dict(type='Pretrained')``, and the backbones of mmdet and mmaction2 that
read a file themselves, only log what they miss. They also unpickle whatever the file holds.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from mmengine.registry import DefaultScope
from mmengine.runner.checkpoint import CheckpointLoader
from torch import Tensor, nn

from rvos_mm.errors import CheckpointError
from rvos_mm.registry import SCOPE, WEIGHT_INITIALIZERS

from .files import read_weights_file
from .strict import load_strictly, matches

# A batch norm's counter, and the norms that Swin gains when it gives a map of every stage.
_MAY_BE_NEW = ('*num_batches_tracked', 'norm[0-3].weight', 'norm[0-3].bias')
_ADVICE = "If some are meant to start afresh, add allow_missing=[GLOB, ...] to the part's init_cfg."


@WEIGHT_INITIALIZERS.register_module('Pretrained')
class StrictPretrainedInit:
    """Fills every weight of a module from the keys under ``prefix``. The file may hold more.

    Args:
        allow_missing: Glob patterns of the module's weights that the file may lack.
    """

    def __init__(
        self,
        checkpoint: str,
        prefix: str | None = None,
        map_location: str = 'cpu',
        allow_missing: Sequence[str] = (),
    ) -> None:
        self.source = checkpoint
        self.prefix = f'{prefix.removesuffix(".")}.' if prefix else ''
        self.allow_missing = allow_missing

    def __call__(self, module: nn.Module) -> None:
        content = read_weights_file(self.source)
        stored = content.get('state_dict', content)
        named = ((key.removeprefix('module.'), value) for key, value in stored.items())
        weights = {k.removeprefix(self.prefix): v for k, v in named if k.startswith(self.prefix)}
        allowed = {'extra': ['*'], 'missing': ['*num_batches_tracked', *self.allow_missing]}
        load_strictly(module, weights, self.source, allowed, _ADVICE)


def pretrained_entry(init_cfg: Any) -> Mapping[str, Any]:
    """The entry of an ``init_cfg`` that names a file, or an empty one."""
    entries = init_cfg if isinstance(init_cfg, list) else [init_cfg or {}]
    return next((each for each in entries if each.get('checkpoint')), {})


def pretrained_source(init_cfg: Any) -> str | None:
    """The file that an ``init_cfg`` names, for the backbones, which load in their own way."""
    return pretrained_entry(init_cfg).get('checkpoint')


@contextmanager
def strict_pretrained(model: nn.Module) -> Iterator[None]:
    """Within this, ``model.init_weights()`` fills each part that names a file, or raises.

    That holds for other projects' parts too, whatever the default scope is.
    """
    foreign = {name: part for name, part in model.named_modules() if _loads_loosely(part)}
    initialised: set[str] = set()

    def initialise(name: str, init_weights: Callable[..., None], *args: Any) -> None:
        initialised.add(name)
        _fill_or_raise(name, foreign[name], partial(init_weights, *args))

    with ExitStack() as stack:
        stack.enter_context(DefaultScope.overwrite_default_scope(SCOPE))  # for our 'Pretrained'
        stack.enter_context(_reading_with(read_weights_file))
        for name, part in foreign.items():
            checked = partial(initialise, name, part.init_weights)
            stack.enter_context(patch.object(part, 'init_weights', checked))
        yield
        # mmengine does not look inside a plain nn.Module.
        for name, part in foreign.items():
            if name not in initialised and not getattr(part, 'is_init', False):
                part.init_weights()


def _loads_loosely(part: Any) -> bool:
    init_weights = getattr(type(part), 'init_weights', None)
    is_foreign = init_weights is not None and not init_weights.__module__.startswith('rvos_mm.')
    return is_foreign and _source(part) is not None


def _source(part: nn.Module) -> str | None:
    own = getattr(part, 'pretrained', None)
    return own if isinstance(own, str) else pretrained_source(getattr(part, 'init_cfg', None))


def _fill_or_raise(name: str, part: Any, init_weights: Callable[[], None]) -> None:
    """Each backbone renames and inflates in its own way, so see what its loading overwrites."""
    source, entry = _source(part), pretrained_entry(getattr(part, 'init_cfg', None))
    before: dict[str, Tensor] = {}

    def blank_and_read(filename: str) -> dict[str, Any]:
        content = read_weights_file(filename)
        for key, weight in _float_weights(part).items():
            if key not in before:
                before[key] = weight.clone()
                weight.fill_(torch.nan)
        return content

    try:
        with _reading_with(blank_and_read):
            init_weights()
    except (AssertionError, KeyError, RuntimeError) as error:
        if not before:
            raise
        raise CheckpointError(f'{source} does not fit {name}: {error!r}.') from error
    finally:
        weights = _float_weights(part)
        unfilled = [key for key in before if weights[key].isnan().any()]
        for key in unfilled:
            weights[key].copy_(before[key])

    allowed = [*_MAY_BE_NEW, *entry.get('allow_missing', ())]
    if unfilled := [key for key in unfilled if not matches(key, allowed)]:
        raise CheckpointError(
            f'{source} does not fit {name}: it leaves {len(unfilled)} of the {len(weights)} '
            f'weights of this {type(part).__name__} unset, such as {unfilled[0]}. {_ADVICE}'
        )
    if not before and not getattr(part, 'is_init', False):  # it passed over the file
        WEIGHT_INITIALIZERS.build({'checkpoint': source, **entry, 'type': 'Pretrained'})(part)


def _float_weights(part: nn.Module) -> dict[str, Tensor]:
    return {key: value for key, value in part.state_dict().items() if value.is_floating_point()}


def _reading_with(read: Callable[[str], dict[str, Any]]) -> Any:
    """All of OpenMMLab opens its files through this one method."""
    return patch.object(
        CheckpointLoader, 'load_checkpoint', lambda filename, *_, **__: read(filename)
    )
