"""Datasets whose items are whole videos or clips, with a mask on every frame."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import Any, Literal

from mmengine.logging import print_log

from rvos_mm.errors import check_choice
from rvos_mm.readers import Video, custom, davis, youtube_vos
from rvos_mm.registry import DATASETS
from rvos_mm.structures import covering_windows

from .base import Item, ReferringDataset
from .frame_sampling import frames_around

MAX_LISTING_THREADS = 8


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
            print_log(f'Finding the objects in the masks of {len(self.videos)} videos.', 'current')
            # Most of the time goes into decoding masks, which threads can do side by side.
            with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_LISTING_THREADS)) as threads:
                found = threads.map(_windows_with_objects, self.videos, repeat(self.num_frames))
                self._windows = dict(zip((video.id for video in self.videos), found, strict=True))
        return super().load_data_list()

    def list_clips(self, video: Video) -> Iterator[Item]:
        length = len(video.key_frames)
        if self.num_frames is None:
            yield dict(expressions=video.expressions, keys=range(length))
        elif self.sampling == 'anchors':
            for anchor in range(0, length, self.num_frames):
                yield dict(expressions=video.expressions, anchor=anchor)
        else:
            yield from self._windows.pop(video.id)

    def choose_frames(self, video: Video, item: Item) -> tuple[list[int], dict[int, int]]:
        keys = item.get('keys')
        if keys is None:
            keys = frames_around(item['anchor'], len(video.key_frames), self.num_frames or 1)
        return [video.key_frames[key] for key in keys], dict(enumerate(keys))


def _windows_with_objects(video: Video, length: int) -> list[Item]:
    """Each window of a video, with the expressions whose objects it shows."""
    described = {id_ for expression in video.expressions for id_ in expression.object_ids}
    windows = [window for window, _ in covering_windows(range(len(video.key_frames)), length)]
    ids_by_key: dict[int, list[int]] = {}
    items = []
    # One frame usually settles a window. The last two overlap, so one frame can settle both.
    for window in reversed(windows):
        present: set[int] = set()
        for key in sorted(window, key=lambda key: key not in ids_by_key):
            if key not in ids_by_key:
                ids_by_key[key] = video.ids_shown(key)
            present.update(ids_by_key[key])
            if described <= present:
                break
        # An expression with no object is right to match nothing, in every window.
        shown = [e for e in video.expressions if not e.object_ids or present & set(e.object_ids)]
        items.append(dict(expressions=shown, keys=window + [window[-1]] * (length - len(window))))
    if not described <= (seen := set().union(*ids_by_key.values())):
        # An object that has masks of its own is annotated, even if all of them are empty.
        video.check_described_objects(sorted(seen.union(video.true_masks.frame(0).ids)))
    return items[::-1]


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
