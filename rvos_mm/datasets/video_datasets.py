"""Datasets whose items are whole videos or clips, with a mask on every frame."""

from collections.abc import Iterator
from typing import Any, Literal

from rvos_mm.errors import check_choice
from rvos_mm.readers import Video, custom, davis, youtube_vos
from rvos_mm.registry import DATASETS
from rvos_mm.structures import covering_windows

from .base import Item, ReferringDataset
from .frame_sampling import frames_around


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
        super().__init__(**kwargs)

    def list_clips(self, video: Video) -> Iterator[Item]:
        length = len(video.key_frames)
        if self.num_frames is None:
            yield dict(expressions=video.expressions, keys=range(length))
        elif self.sampling == 'anchors':
            for anchor in range(0, length, self.num_frames):
                yield dict(expressions=video.expressions, anchor=anchor)
        else:
            yield from _windows_with_objects(video, self.num_frames)

    def choose_frames(self, video: Video, item: Item) -> tuple[list[int], dict[int, int]]:
        keys = item.get('keys')
        if keys is None:
            keys = frames_around(item['anchor'], len(video.key_frames), self.num_frames or 1)
        return [video.key_frames[key] for key in keys], dict(enumerate(keys))


def _windows_with_objects(video: Video, length: int) -> Iterator[Item]:
    described = {id_ for expression in video.expressions for id_ in expression.object_ids}
    seen: set[int] = set()
    for window, _borrowed in covering_windows(range(len(video.key_frames)), length):
        present: set[int] = set()
        for key in window:
            ids, masks, _ = video.read_objects([key])
            seen.update(ids)
            present.update(id_ for id_, mask in zip(ids, masks, strict=True) if mask.any())
            if described <= present:  # usually at once, which spares decoding the rest
                break
        # An expression with no object is right to match nothing, in every window.
        shown = [e for e in video.expressions if not e.object_ids or present & set(e.object_ids)]
        yield dict(expressions=shown, keys=window + [window[-1]] * (length - len(window)))
    video.check_described_objects(sorted(seen))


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
