"""Reaching the parts of any mmengine Runner."""

from collections.abc import Iterable
from inspect import signature
from typing import Any, TypeVar

from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from torch.utils.data import DataLoader, Dataset

Kind = TypeVar('Kind')

_BATCHING = {'dataset', 'batch_size', 'shuffle', 'sampler', 'batch_sampler', 'drop_last'}


def detector_of(runner: Runner) -> Any:
    """The model, out of the wrapper that a distributed run puts around it."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def hooks_of(runner: Runner, kind: type[Kind]) -> list[Kind]:
    return [hook for hook in runner.hooks if isinstance(hook, kind)]


def loader_like(
    loader: DataLoader[Any], dataset: Dataset[Any], batches: Iterable[list[Any]]
) -> DataLoader[Any]:
    """A loader of other ``batches`` of indices, with all other options of ``loader``."""
    names = signature(DataLoader.__init__).parameters.keys() - {'self', *_BATCHING}
    options = {name: getattr(loader, name) for name in names}
    return DataLoader(dataset, batch_sampler=batches, **options)


def is_training(runner: Runner) -> bool:
    """False in a validation that runs on its own. Only our Runner can tell."""
    return getattr(runner, 'is_training', True)
