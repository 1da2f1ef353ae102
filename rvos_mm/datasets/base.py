"""What all readers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from mmengine.dataset import BaseDataset
from mmengine.logging import print_log

from rvos_mm.errors import ConfigError, DataError
from rvos_mm.registry import TRANSFORMS, build_part
from rvos_mm.structures import Expression

from .clip import Clip
from .grouping import ExpressionGrouper

Item = dict[str, Any]


class ReferringDataset(BaseDataset, ABC):
    """A list of light items, each of which a reader can turn into a :class:`Clip`.

    Args:
        data_root: The dataset's folder, as downloaded. Nothing is written to it.
        split: The part of the dataset to read.
        pipeline: Transforms of a clip, ending with ``PackClip``.
        videos: Read only these videos of the split.
        expressions_per_item: At most how many expressions, all of one annotator, share an item
            and so a pass of the backbone. None keeps all of a clip's expressions together.
        exchange_texts: A control for whether a model reads the text. Each expression gets another
            object's sentence and keeps its own masks; clips with one described object are left out.
        groups: For testing, the arguments of an :class:`ExpressionGrouper`, such as
            ``dict(size=2)``. None tests each expression alone.
        **kwargs: See mmengine's ``BaseDataset``.
    """

    def __init__(
        self,
        data_root: str,
        split: str,
        pipeline: Sequence[Any] = (),
        videos: Sequence[str] | None = None,
        expressions_per_item: int | None = None,
        exchange_texts: bool = False,
        groups: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.split = split
        self.videos = [videos] if isinstance(videos, str) else videos
        self.expressions_per_item = expressions_per_item
        self.exchange_texts = exchange_texts
        self.grouper = ExpressionGrouper(**groups) if groups else None
        if groups and expressions_per_item:
            raise ConfigError('A dataset with groups needs expressions_per_item=None.')
        pipeline = [each if callable(each) else build_part(TRANSFORMS, each) for each in pipeline]
        super().__init__(data_root=str(data_root), data_prefix={}, pipeline=pipeline, **kwargs)

    @abstractmethod
    def list_items(self) -> Iterator[Item]:
        """Yield for each clip its ``video_id``, its ``expressions`` and how to read it."""

    @abstractmethod
    def read_clip(self, item: Item) -> Clip:
        """Read an item's frames and masks from disk."""

    def load_data_list(self) -> list[Item]:
        if not Path(self.data_root).is_dir():
            raise DataError(
                f'The dataset folder {self.data_root} does not exist. Set RVOS_DATA to the folder '
                "that holds your datasets, or set the dataset's data_root."
            )
        items = []
        for clip_number, item in enumerate(self.list_items()):
            expressions = item['expressions']
            if self.exchange_texts:
                expressions = _exchange_texts(expressions)
            if self.grouper:
                expressions = self.grouper(item['video_id'], expressions)
            for some in _cut(expressions, self.expressions_per_item):
                items.append({**item, 'clip_number': clip_number, 'expressions': some})
        if not items:
            raise DataError(f'{self.data_root} has no samples in the split {self.split!r}.')
        if self.grouper:
            everything = [each for item in items for each in item['expressions']]
            print_log(self.grouper.describe(everything), logger='current')
        return items

    def prepare_data(self, idx: int | tuple[int, ...]) -> Any:
        """Read one item, or a tuple of items of one clip and object as a group."""
        if not isinstance(idx, tuple):
            return self.pipeline(self.read_clip(self.get_data_info(idx)))
        items = [self.get_data_info(index) for index in idx]
        group = [each._replace(group=0) for item in items for each in item['expressions']]
        return self.pipeline(self.read_clip({**items[0], 'expressions': group}))

    def locate(self, *alternatives: str) -> Path:
        """The first of some paths under the dataset's folder that exists."""
        for alternative in alternatives:
            if (path := Path(self.data_root, alternative)).exists():
                return path
        raise DataError(
            f'{Path(self.data_root, alternatives[0])} is missing. '
            'docs/datasets.md shows the expected layout.'
        )

    def select_videos(self, split_videos: Sequence[str]) -> list[str]:
        """Narrow the videos of the split to those asked for."""
        if self.videos is None:
            return list(split_videos)
        if unknown := sorted(set(self.videos) - set(split_videos)):
            raise DataError(
                f'The split {self.split!r} of {self.data_root} has no video {", ".join(unknown)}.'
            )
        return [video for video in split_videos if video in self.videos]


def _by_annotator(expressions: Sequence[Expression]) -> list[list[Expression]]:
    annotator = attrgetter('annotator')
    return [list(each) for _, each in groupby(sorted(expressions, key=annotator), key=annotator)]


def _cut(expressions: list[Expression], size: int | None) -> list[list[Expression]]:
    if size is None:
        return [expressions] if expressions else []
    sets = _by_annotator(expressions)
    return [each[start : start + size] for each in sets for start in range(0, len(each), size)]


def _exchange_texts(expressions: Sequence[Expression]) -> list[Expression]:
    """Within each annotator's set, give each expression the text of the next object."""
    exchanged = []
    for members in _by_annotator(expressions):
        for index, expression in enumerate(members):
            following = members[index:] + members[:index]
            others = [other for other in following if other.object_ids != expression.object_ids]
            if others:
                exchanged.append(expression._replace(text=others[0].text))
    return exchanged
