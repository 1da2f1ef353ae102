"""Whether a model computes what a checkpoint was trained for, which shapes alone cannot tell."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from mmengine.logging import print_log

from rvos_mm.errors import CheckpointError

from .changes import Change, config_changes, describe_changes
from .strict import matches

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


def training_changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Change]:
    """The differences between two model configs that change how a run goes on."""
    return config_changes(then, now, 'model', _INCIDENTAL)


def network_changes(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Change]:
    """The differences between two model configs that change what the same weights compute."""
    changes = config_changes(
        _plainly_typed(then), _plainly_typed(now), 'model', _INCIDENTAL | _TRAINING_ONLY
    )
    return [change for change in changes if change.key not in _BRIDGED]


def _plainly_typed(model: Mapping[str, Any]) -> dict[str, Any]:
    name = str(model['type']).removeprefix('rvos_mm.')
    return {**model, 'type': _SAME_NETWORK.get(name, name)}


def check_same_network(
    changes: list[Change],
    expected: str | Sequence[str],
    unfit_keys: Collection[str],
    source: object,
    advice: str,
) -> None:
    """Refuse weights that fit, but would compute something that they were never trained for.

    Args:
        changes: From :func:`network_changes`.
        expected: Glob patterns of the settings that are meant to differ.
        unfit_keys: Weights that are expected not to fit. Their parts are being changed on purpose,
            so a change there is only logged.
    """
    unexpected = [change for change in changes if not matches(change.key, expected)]
    rebuilt = [f'model.{key.partition(".")[0]}.*' for key in unfit_keys]
    if refused := [change for change in unexpected if not matches(change.key, rebuilt)]:
        raise CheckpointError(
            f'The weights of {source} fit this model, but it would compute another network than '
            f'they were trained in: {describe_changes(refused)}. '
            f'{advice or "Use the settings that they were trained with."} '
            'If you mean the change, add --cfg-options '
            f'allow_mismatch.settings={",".join(change.key for change in refused)}'
        )
    if unexpected:
        message = f'{source} was trained with another model config: {describe_changes(unexpected)}.'
        print_log(message, logger='current', level=logging.WARNING)
