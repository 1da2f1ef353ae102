"""Filling in what a config may leave unsaid, before a Runner is built from it."""

from copy import deepcopy
from typing import Any

from mmengine.config import Config

from rvos_mm.config import default_work_dir
from rvos_mm.errors import ConfigError
from rvos_mm.registry import SCOPE


def with_defaults(config: Config | dict[str, Any]) -> Config:
    cfg = deepcopy(config if isinstance(config, Config) else Config(config))
    cfg.setdefault('work_dir', default_work_dir(cfg))
    cfg.setdefault('default_scope', SCOPE)
    _complete_validation(cfg)
    for loader in filter(None, (cfg.get('val_dataloader'), cfg.get('test_dataloader'))):
        _use_test_mode(loader.get('dataset'))
    return cfg


def _complete_validation(cfg: Config) -> None:
    """``val_cfg`` turns validation on. What the config does not say of it is as in the test."""
    loader = cfg.get('val_dataloader') or {}
    is_complete = 'sampler' in loader and 'type' in loader.get('dataset', {})
    if cfg.get('val_cfg') is not None:
        cfg.val_evaluator = cfg.get('val_evaluator') or cfg.get('test_evaluator')
        if not is_complete:
            cfg.val_dataloader = deepcopy(cfg.get('test_dataloader'))
            cfg.merge_from_dict(dict(val_dataloader=loader))
    elif loader and not is_complete:
        raise ConfigError(
            'val_dataloader has no effect, because this config does not validate. '
            'Turn validation on with val_cfg.type=ValLoop.'
        )
    else:
        cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None


def _use_test_mode(dataset: Any) -> None:
    """Only a test item names its true masks for the metrics. ``dataset`` may wrap others."""
    if isinstance(dataset, dict):
        if 'data_root' in dataset:
            dataset.setdefault('test_mode', True)
        for inner in (dataset.get('dataset'), *dataset.get('datasets', ())):
            _use_test_mode(inner)
