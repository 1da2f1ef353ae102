"""How many clips make one optimizer step."""

from collections.abc import Mapping
from typing import Any

from rvos_mm.errors import ConfigError, check_choice

Config = Mapping[str, Any]


def recipe_batch(config: Config) -> int | None:
    return (config.get('auto_scale_lr') or {}).get('base_batch_size')


def total_batch(config: Config, processes: int) -> int:
    """The recipe's, unless mmengine's own ways of changing it are used."""
    if recipe := _binding_recipe_batch(config):
        return max(recipe, processes)
    passes = config['optim_wrapper'].get('accumulative_counts', 1)
    return config['train_dataloader'].get('batch_size', 1) * processes * passes


def check_batch(config: Config, processes: int, loop_accumulates: bool) -> None:
    """Refuse a run whose steps would have another size than its config suggests."""
    for key in config.get('auto_scale_lr') or {}:
        check_choice('A key of auto_scale_lr', key, ('enable', 'base_batch_size'))
    if (recipe := _binding_recipe_batch(config)) is None:
        return
    per_pass = config['train_dataloader'].get('batch_size', 1)
    at_once = per_pass * processes
    ways_to_change = (
        f'To train with {at_once}, set auto_scale_lr.base_batch_size={at_once}, or pass '
        '--auto-scale-lr to scale the learning rate too.'
    )
    if loop_accumulates and per_pass > recipe:
        raise ConfigError(
            f"train_dataloader.batch_size={per_pass} is more than the recipe's total batch of "
            f'{recipe}. {ways_to_change}'
        )
    if not loop_accumulates and at_once != recipe:
        raise ConfigError(
            f"This train_cfg would train with a total batch of {at_once}, but the recipe's is "
            f'{recipe}. Only train_cfg.type=WholeBatchTrainLoop keeps that. {ways_to_change}'
        )


def _binding_recipe_batch(config: Config) -> int | None:
    is_scaled = (config.get('auto_scale_lr') or {}).get('enable')
    if is_scaled or 'accumulative_counts' in config['optim_wrapper']:
        return None
    return recipe_batch(config)
