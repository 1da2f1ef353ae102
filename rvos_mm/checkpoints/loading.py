"""Loading a detector from one of our checkpoints or a released one."""

import logging
from collections.abc import Mapping
from typing import Any, Literal

from mmengine.config import Config
from mmengine.logging import print_log
from torch import Tensor, nn

from rvos_mm.errors import CheckpointError

from .adaptation import adapt_weights
from .changes import config_changes, describe_changes
from .files import Source
from .own_format import stored_config
from .published import left_out_weights
from .released import convert_released
from .strict import load_strictly

# Settings of a model that change neither what it computes nor how it goes on training.
_INCIDENTAL = {'init_cfg', 'pretrained', 'test_cfg', 'test_size_divisor', 'with_cp'}

Purpose = Literal['test', 'fine-tune', 'resume']


def load_checkpoint(
    model: nn.Module,
    checkpoint: Mapping[str, Any],
    source: Source,
    config: Config,
    purpose: Purpose = 'test',
) -> None:
    """Load the ``checkpoint`` that was read from ``source`` into ``model``, built from ``config``.

    Every key must fit, except those named by the config's ``allow_mismatch``. To 'resume', the
    file must be a training checkpoint of this very model.
    """
    resuming = purpose == 'resume'
    trained_with = stored_config(checkpoint, source)
    changes = []
    if trained_with is not None:
        changes = config_changes(trained_with['model'], config.model, 'model', _INCIDENTAL)
    if resuming and (trained_with is None or 'optimizer' not in checkpoint):
        raise CheckpointError(
            f'Cannot resume from {source}: it holds no rvos_mm training state. '
            'To start a new run from its weights, set load_from.'
        )
    if resuming and changes:
        raise CheckpointError(
            f'Cannot resume from {source}, because the model has changed: '
            f'{describe_changes(changes)}.'
        )

    weights, advice = checkpoint.get('state_dict', checkpoint), ''
    if changes:
        advice = f'It was trained with another model config: {describe_changes(changes)}.'
    elif released := convert_released(checkpoint):
        weights = released.weights
        fits = [f'configs/{released.model_name.lower()}/{name}.py' for name in released.configs]
        advice = f'It is a released {released.model_name} checkpoint: it fits {" or ".join(fits)}.'
    if not all(isinstance(value, Tensor) for value in weights.values()):
        raise CheckpointError(
            f'{source} is not an rvos_mm, MTTR, FTEA or ReferFormer checkpoint. '
            f'It holds: {", ".join(map(str, list(weights)[:5]))}.'
        )
    weights = {**left_out_weights(model, checkpoint, source), **weights}
    if not resuming:
        weights = adapt_weights(model, weights, fine_tuning=purpose == 'fine-tune')
    load_strictly(model, weights, source, config.get('allow_mismatch'), advice)
    if changes and purpose == 'test':
        print_log(f'{source} fits this model. {advice}', logger='current', level=logging.WARNING)
