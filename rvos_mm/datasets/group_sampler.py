"""NEG's epoch, in which each step reads several expressions of one object."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from mmengine.dataset import DefaultSampler
from torch.utils.data import Sampler

from rvos_mm.errors import ConfigError
from rvos_mm.registry import DATA_SAMPLERS

from .base import ReferringDataset


@DATA_SAMPLERS.register_module()
class ExpressionGroupSampler(Sampler[tuple[int, ...]]):
    """Visits an object with M expressions ceil(M / group_size) times for each of its clips.

    The groups are drawn anew for each epoch. Each is a tuple of the dataset's items, which the
    dataset reads as one clip.
    """

    def __init__(
        self,
        dataset: ReferringDataset,
        group_size: int = 2,
        shuffle: bool = True,
        seed: int | None = None,
    ) -> None:
        if getattr(dataset, 'expressions_per_item', None) != 1:
            raise ConfigError(
                'ExpressionGroupSampler needs one dataset with expressions_per_item=1.'
            )
        objects = defaultdict(list)
        for index in range(len(dataset)):
            item = dataset.get_data_info(index)
            objects[item['clip_number'], item['expressions'][0].object_ids].append(index)
        self.objects = list(objects.values())
        self.group_size = group_size
        num_groups = sum(-(-len(items) // group_size) for items in self.objects)
        self.order = DefaultSampler(range(num_groups), shuffle, seed)

    def __len__(self) -> int:
        return len(self.order)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        rng = np.random.default_rng([self.order.seed, self.order.epoch])  # alike on all ranks
        groups = [
            tuple(items[start : start + self.group_size])
            for items in (rng.permutation(each).tolist() for each in self.objects)
            for start in range(0, len(items), self.group_size)
        ]
        return (groups[index] for index in self.order)

    def set_epoch(self, epoch: int) -> None:
        self.order.set_epoch(epoch)
