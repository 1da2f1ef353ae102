"""Loading a detector from one of our checkpoints or a released one."""

import logging
from collections.abc import Mapping
from typing import Any, Literal

from mmengine.config import Config
from mmengine.logging import print_log
from torch import Tensor, nn

from rvos_mm.config import load_config
from rvos_mm.errors import CheckpointError, check_choice

from .adaptation import adapt_weights
from .changes import describe_changes
from .generated_shapes import SHAPES_NOTE, trained_on_shapes
from .own_format import stored_config
from .published import left_out_weights
from .released import convert_released, identify_release
from .same_network import check_same_network, network_changes, training_changes
from .sources import Source
from .strict import check_keys, load_strictly

Purpose = Literal['test', 'fine-tune', 'resume']


def load_checkpoint(
    model: nn.Module,
    checkpoint: Mapping[str, Any],
    source: Source,
    config: Config,
    purpose: Purpose = 'test',
) -> None:
    """Load the ``checkpoint`` that was read from ``source`` into ``model``, built from ``config``.

    Every key must fit, and the model must compute what the checkpoint was trained to, except
    where the config's ``allow_mismatch`` expects otherwise. To 'resume', the file must be a
    training checkpoint of this very model.
    """
    trained_with = stored_config(checkpoint, source)
    if purpose == 'resume':
        _check_resumable(checkpoint, source, trained_with, config)
    allowed = config.get('allow_mismatch') or {}
    for kind in allowed:
        check_choice('allow_mismatch', kind, ('missing', 'extra', 'misshapen', 'settings'))

    weights, advice = checkpoint.get('state_dict', checkpoint), ''
    if trained_with is None and (release := identify_release(checkpoint)):
        weights, advice = convert_released(checkpoint, release), release.advice
        trained_with = load_config(release.configs[0])
    if not all(isinstance(value, Tensor) for value in weights.values()):
        raise CheckpointError(
            f'{source} is not an rvos_mm, MTTR, FTEA or ReferFormer checkpoint. '
            f'It holds: {", ".join(map(str, list(weights)[:5]))}.'
        )
    weights = {**left_out_weights(model, checkpoint, source), **weights}
    if purpose != 'resume':
        weights = adapt_weights(model, weights, fine_tuning=purpose == 'fine-tune')

    changes = network_changes(trained_with['model'], config.model) if trained_with else []
    differs = f'It was trained with another model config: {describe_changes(changes)}.'
    unfit = check_keys(model, weights, source, allowed, advice or (differs if changes else ''))
    check_same_network(changes, allowed.get('settings', ()), unfit, source, advice)
    load_strictly(model, weights, source, allowed)
    if purpose != 'resume' and trained_on_shapes(checkpoint, source):
        print_log(f'{source} {SHAPES_NOTE}', logger='current', level=logging.WARNING)


def _check_resumable(
    checkpoint: Mapping[str, Any],
    source: Source,
    trained_with: Mapping[str, Any] | None,
    config: Config,
) -> None:
    if trained_with is None or 'optimizer' not in checkpoint:
        raise CheckpointError(
            f'Cannot resume from {source}: it holds no rvos_mm training state. '
            'To start a new run from its weights, set load_from.'
        )
    if changes := training_changes(trained_with['model'], config.model):
        raise CheckpointError(
            f'Cannot resume from {source}, because the model has changed: '
            f'{describe_changes(changes)}. Resume with the config in its work folder, or start a '
            'new run in another --work-dir.'
        )
