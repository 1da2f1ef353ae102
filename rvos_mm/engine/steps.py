"""Which items make each optimizer step, whatever the number of processes and workers."""

import random
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np
import torch
from mmengine.dist import get_dist_info
from torch.utils.data import Dataset, Sampler

SeededIndex = tuple[Any, int]


def derived_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])


class StepSampler(Sampler[list[SeededIndex]]):
    """Cuts an epoch into steps of ``total`` items, and yields this rank's share of each.

    Shares may be unequal. Each index comes with a seed that follows from its place in the run.

    Args:
        sampler: Gives each rank every n-th item of a common order, as mmengine's do.
        num_items: How many items all ranks together read in an epoch.

    Attributes:
        seed, epoch: Set before each epoch.
        skip: The steps of this epoch that were done before an interruption.
    """

    def __init__(self, sampler: Any, num_items: int, total: int, drop_last: bool) -> None:
        self.sampler = sampler
        self.rank, self.world_size = get_dist_info()
        self.num_items = num_items
        self.total = min(total, self.num_items)
        self.smallest_step = self.total if drop_last else self.world_size  # an item for each rank
        self.seed = self.epoch = self.skip = 0

    def __len__(self) -> int:
        whole, rest = divmod(self.num_items, self.total)
        return whole + (rest >= self.smallest_step)

    def __iter__(self) -> Iterator[list[SeededIndex]]:
        indices = iter(self.sampler)
        for step in range(len(self)):
            places = range(step * self.total, min((step + 1) * self.total, self.num_items))
            mine = [place for place in places if place % self.world_size == self.rank]
            share = list(islice(indices, len(mine)))
            if step >= self.skip:
                seeds = (derived_seed(self.seed, self.epoch, place) for place in mine)
                yield list(zip(share, seeds, strict=True))


class CyclingSampler(Sampler[Any]):
    """Epochs of ``length`` items, cut from one pass of ``sampler`` after another."""

    def __init__(self, sampler: Any, length: int) -> None:
        self.sampler = sampler
        self.length = length
        self.epoch = 0

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        first_pass, start = divmod(self.epoch * self.length, len(self.sampler))
        return islice(self._passes(first_pass), start, start + self.length)

    def _passes(self, first: int) -> Iterator[Any]:
        for number in count(first):
            self.sampler.set_epoch(number)
            yield from self.sampler

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch


class SeededDataset(Dataset[Any]):
    """Reads each item under its own seed, so that its augmentation can be repeated."""

    def __init__(self, dataset: Any) -> None:
        self.dataset = dataset
        self.metainfo = getattr(dataset, 'metainfo', {})

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, seeded: SeededIndex) -> Any:
        index, seed = seeded
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        return self.dataset[index]
