"""Datasets whose items are whole videos or clips, with a mask on every frame."""

from collections.abc import Iterator
from typing import Any, Literal

from rvos_mm.errors import check_choice
from rvos_mm.readers import Video, custom, davis, youtube_vos
from rvos_mm.registry import DATASETS

from .base import Item, ReferringDataset
from .frame_sampling import frames_around
from .window_listing import list_windows


class VideoDataset(ReferringDataset):
    """Whole videos for testing, or clips for training.

    Args:
        num_frames: T of the training clips. None gives whole videos.
        sampling: MTTR's fixed 'windows', each with the expressions whose objects it shows, or
            ReferFormer's 'anchors': a random clip round every T-th frame, with all expressions.
        **kwargs: See :class:`ReferringDataset`.
    """

    def __init__(
        self,
        num_frames: int | None = None,
        sampling: Literal['windows', 'anchors'] = 'windows',
        **kwargs: Any,
    ) -> None:
        check_choice('sampling', sampling, ('windows', 'anchors'))
        self.num_frames = num_frames
        self.sampling = sampling
        self._windows: dict[str, list[Item]] = {}
        super().__init__(**kwargs)

    def load_data_list(self) -> list[Item]:
        if self.num_frames is not None and self.sampling == 'windows':
            self._windows = list_windows(self.videos, self.num_frames, self.data_root)
        return super().load_data_list()

    def list_clips(self, video: Video) -> Iterator[Item]:
        length = len(video.key_frames)
        if self.num_frames is None:
            yield dict(expressions=video.expressions, keys=range(length))
        elif self.sampling == 'anchors':
            for anchor in range(0, length, self.num_frames):
                yield dict(expressions=video.expressions, anchor=anchor)
        else:
            yield from self._windows[video.id]

    def choose_frames(self, video: Video, item: Item) -> tuple[list[int], dict[int, int]]:
        keys = item.get('keys')
        if keys is None:
            keys = frames_around(item['anchor'], len(video.key_frames), self.num_frames or 1)
        return [video.key_frames[key] for key in keys], dict(enumerate(keys))


@DATASETS.register_module()
class RefYouTubeVOSDataset(VideoDataset):
    BENCHMARK = youtube_vos.RefYouTubeVOS


@DATASETS.register_module()
class MeViSDataset(VideoDataset):
    BENCHMARK = youtube_vos.MeViS


@DATASETS.register_module()
class RefDAVIS16Dataset(VideoDataset):
    BENCHMARK = davis.RefDAVIS16


@DATASETS.register_module()
class RefDAVIS17Dataset(VideoDataset):
    BENCHMARK = davis.RefDAVIS17


@DATASETS.register_module()
class CustomVideosDataset(VideoDataset):
    BENCHMARK = custom.CustomVideos
