"""What all datasets share: a benchmark's videos, cut into items for a data loader."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from mmengine.dataset import BaseDataset
from mmengine.logging import print_log

from rvos_mm.errors import ConfigError, DataError
from rvos_mm.expressions import Expression, by_annotator
from rvos_mm.masks.sources import Objects
from rvos_mm.readers import Benchmark, Video
from rvos_mm.video.frames import check_size

from .clip import Clip, visibility
from .grouping import ExpressionGrouper
from .pipeline import ClipPipeline
from .stream import read_test_item

Item = dict[str, Any]


class ReferringDataset(BaseDataset, ABC):
    """A list of light items, each of which names some frames and expressions of a video.

    Args:
        data_root, split, videos: See :class:`Benchmark`.
        pipeline: Transforms of a clip, ending with ``PackClip``.
        expressions_per_item: At most how many expressions, all of one annotator, share an item
            and so a pass of the backbone. None keeps all of a clip's expressions together.
        exchange_texts: A control for whether a model reads the text. Each expression gets another
            object's sentence and keeps its own masks; clips with one described object are left out.
        groups: For testing, the arguments of an :class:`ExpressionGrouper`, such as
            ``dict(size=2)``. None tests each expression alone.
        test_mode: Whether items stream their frames, and leave their truth to the metrics.
        **kwargs: See mmengine's ``BaseDataset``.
    """

    BENCHMARK: ClassVar[type[Benchmark]]

    def __init__(
        self,
        data_root: str,
        split: str | None = None,
        videos: Sequence[str] | None = None,
        pipeline: Sequence[Any] = (),
        expressions_per_item: int | None = None,
        exchange_texts: bool = False,
        groups: dict[str, Any] | None = None,
        test_mode: bool = False,
        **kwargs: Any,
    ) -> None:
        if groups and expressions_per_item:
            raise ConfigError('A dataset with groups needs expressions_per_item=None.')
        benchmark = self.BENCHMARK(data_root, split, videos)
        self.videos = [video for id_ in benchmark.video_ids for video in benchmark.find(id_)]
        self.caveats = benchmark.caveats + ['exchanged texts'] * exchange_texts
        self.expressions_per_item = expressions_per_item
        self.exchange_texts = exchange_texts
        self.grouper = ExpressionGrouper(**groups) if groups else None
        super().__init__(
            data_root=str(benchmark.root), data_prefix={}, test_mode=test_mode, **kwargs
        )
        self.pipeline = ClipPipeline(pipeline, test_mode)

    @abstractmethod
    def list_clips(self, video: Video) -> Iterator[Item]:
        """Yield each clip's ``expressions``, and what :meth:`choose_frames` needs."""

    @abstractmethod
    def choose_frames(self, video: Video, item: Item) -> tuple[list[int], dict[int, int]]:
        """A clip's positions in the video, and which key frame is at which place in the clip."""

    def load_data_list(self) -> list[Item]:
        items: list[Item] = []
        clips = (
            (n, clip) for n, video in enumerate(self.videos) for clip in self.list_clips(video)
        )
        for clip_number, (video_number, clip) in enumerate(clips):
            expressions = list(clip['expressions'])
            if self.exchange_texts:
                expressions = _exchange_texts(expressions)
            if self.grouper:
                expressions = self.grouper(self.videos[video_number].id, expressions)
            clip |= dict(video_number=video_number, clip_number=clip_number)
            items += [
                clip | {'expressions': some}
                for some in _cut(expressions, self.expressions_per_item)
            ]
        if not items:
            raise DataError(f'{self.data_root} has no samples in this split.')
        if self.grouper:
            everything = [each for item in items for each in item['expressions']]
            print_log(self.grouper.describe(everything), logger='current')
        return items

    def prepare_data(self, idx: int | tuple[int, ...]) -> Any:
        """Read one item, or a tuple of items of one clip and object as a group."""
        if isinstance(idx, tuple):
            items = [self.get_data_info(index) for index in idx]
            group = [each._replace(group=0) for item in items for each in item['expressions']]
            item = {**items[0], 'expressions': group}
        else:
            item = self.get_data_info(idx)
        if not self.test_mode:
            return self.pipeline(self.read_clip(item))

        video = self.videos[item['video_number']]
        positions, keys_by_place = self.choose_frames(video, item)
        scored = video.part(list(keys_by_place.values()), item['expressions'])
        data = read_test_item(scored, positions, list(keys_by_place), self.pipeline)
        data['data_samples'].set_metainfo(dict(caveats=self.caveats))
        return data

    def read_clip(self, item: Item) -> Clip:
        """The frames of a training item, and the masks of all their objects."""
        video = self.videos[item['video_number']]
        assert video.frames is not None
        positions, keys_by_place = self.choose_frames(video, item)
        frames, keys = video.frames.read(positions), list(keys_by_place.values())
        size = frames.shape[1], frames.shape[2]
        objects = video.read_objects(keys)
        check_size(f'A mask in {video.masks}', objects.masks.shape[2:], video.frames, size)
        if set(keys) == set(range(len(video.key_frames))):
            video.check_described_objects(objects.ids)
        objects = _with_absent(objects, item['expressions'])
        return Clip(
            video_id=video.id,
            frames=frames,
            key_frames=list(keys_by_place),
            frame_names=[video.frame_names[key] for key in keys],
            expressions=item['expressions'],
            object_ids=objects.ids,
            masks=objects.masks,
            visible=visibility(objects.masks),
            ori_shape=size,
        )


def _with_absent(objects: Objects, expressions: Sequence[Expression]) -> Objects:
    """Add empty masks for the referred objects that a clip does not show."""
    absent = sorted({id_ for each in expressions for id_ in each.object_ids} - set(objects.ids))
    if not absent:
        return objects
    masks = np.pad(objects.masks, [(0, len(absent)), (0, 0), (0, 0), (0, 0)])
    return Objects(objects.ids + absent, masks, objects.void)


def _annotator_sets(expressions: Sequence[Expression]) -> list[list[Expression]]:
    return [[expressions[i] for i in members] for members in by_annotator(expressions).values()]


def _cut(expressions: list[Expression], size: int | None) -> list[list[Expression]]:
    if size is None:
        return [expressions] if expressions else []
    sets = _annotator_sets(expressions)
    return [each[start : start + size] for each in sets for start in range(0, len(each), size)]


def _exchange_texts(expressions: Sequence[Expression]) -> list[Expression]:
    """Within each annotator's set, give each expression the text of the next object."""
    exchanged = []
    for members in _annotator_sets(expressions):
        for index, expression in enumerate(members):
            following = members[index:] + members[:index]
            others = [other for other in following if other.object_ids != expression.object_ids]
            if others:
                exchanged.append(expression._replace(text=others[0].text))
    return exchanged
