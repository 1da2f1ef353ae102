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
from .changes import Change, config_changes, describe_changes
from .generated_shapes import SHAPES_NOTE, trained_on_shapes
from .own_format import stored_config
from .published import left_out_weights
from .released import convert_released, identify_release
from .sources import Source
from .strict import check_keys, load_strictly, matches

Purpose = Literal['test', 'fine-tune', 'resume']

# Settings of a model that change neither what it computes nor how it goes on training.
_INCIDENTAL = {
    *('init_cfg', 'pretrained', 'pretrained2d', 'convert_weights'),
    *('initial_gain', 'restart_for_fine_tuning'),
    *('test_cfg', 'test_size_divisor', 'with_cp'),
}
# Those that matter only while it trains.
_TRAINING_ONLY = {
    *('criterion', 'train_size_divisor', 'frozen', 'frozen_stages', 'norm_eval', 'requires_grad'),
    *('dropout', 'drop_rate', 'attn_drop_rate', 'drop_path_rate'),
}
# Those that `adapt_weights` carries a checkpoint across, and the place of the language model,
# whose weights the checkpoint holds or vouches for.
_BRIDGED = {'model.expression_fusion', 'model.transformer.num_points', 'model.text_encoder.name'}
_SAME_NETWORK = {'FTEA': 'MTTR', 'NEG': 'ReferFormer'}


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
        weights, trained_with = (
            convert_released(checkpoint, release),
            load_config(release.configs[0]),
        )
        fits = [f'configs/{release.model_name.lower()}/{name}.py' for name in release.configs]
        advice = f'It is a released {release.model_name} checkpoint: it fits {" or ".join(fits)}.'
    if not all(isinstance(value, Tensor) for value in weights.values()):
        raise CheckpointError(
            f'{source} is not an rvos_mm, MTTR, FTEA or ReferFormer checkpoint. '
            f'It holds: {", ".join(map(str, list(weights)[:5]))}.'
        )
    changes = network_changes(trained_with['model'], config.model) if trained_with else []
    differs = f'It was trained with another model config: {describe_changes(changes)}.'

    weights = {**left_out_weights(model, checkpoint, source), **weights}
    if purpose != 'resume':
        weights = adapt_weights(model, weights, fine_tuning=purpose == 'fine-tune')
    unfit = check_keys(model, weights, source, allowed, advice or (differs if changes else ''))
    _check_same_function(changes, unfit, allowed, source, advice)
    load_strictly(model, weights, source, allowed)
    if purpose != 'resume' and trained_on_shapes(checkpoint, source):
        _warn(f'{source} {SHAPES_NOTE}')


def network_changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Change]:
    """The differences between two model configs that change what the same weights compute."""
    changes = config_changes(
        _plainly_typed(then), _plainly_typed(now), 'model', _INCIDENTAL | _TRAINING_ONLY
    )
    return [change for change in changes if change.key not in _BRIDGED]


def _plainly_typed(model: Mapping[str, Any]) -> dict[str, Any]:
    name = str(model['type']).removeprefix('rvos_mm.')
    return {**model, 'type': _SAME_NETWORK.get(name, name)}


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
    if changes := config_changes(trained_with['model'], config.model, 'model', _INCIDENTAL):
        raise CheckpointError(
            f'Cannot resume from {source}, because the model has changed: '
            f'{describe_changes(changes)}.'
        )


def _check_same_function(
    changes: list[Change],
    unfit_keys: set[str],
    allowed: Mapping[str, Any],
    source: Source,
    advice: str,
) -> None:
    """Refuse weights that fit, but would compute something that they were never trained for."""
    # A part whose weights are expected not to fit is being changed on purpose.
    rebuilt = [f'model.{key.partition(".")[0]}.*' for key in unfit_keys]
    unexpected = [
        change for change in changes if not matches(change.key, allowed.get('settings', ()))
    ]
    if refused := [change for change in unexpected if not matches(change.key, rebuilt)]:
        raise CheckpointError(
            f'The weights of {source} fit this model, but it would compute another network than '
            f'they were trained in: {describe_changes(refused)}. '
            f'{advice or "Use the settings that they were trained with."} '
            'If you mean the change, add --cfg-options '
            f'allow_mismatch.settings={",".join(change.key for change in refused)}'
        )
    if unexpected:
        _warn(f'{source} was trained with another model config: {describe_changes(unexpected)}.')


def _warn(message: str) -> None:
    print_log(message, logger='current', level=logging.WARNING)
