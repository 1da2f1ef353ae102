"""Datasets that keep a video as a folder of frames, and its objects as a folder of label maps."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rvos_mm.errors import DataError, check_choice
from rvos_mm.structures import covering_windows

from .base import Item, ReferringDataset
from .clip import Clip, visibility
from .frame_sampling import frames_around
from .media import read_frames, read_label_maps

VOID = 255


class FrameFolderDataset(ReferringDataset):
    """Whole videos for testing, or clips for training. Every frame is a key frame.

    Args:
        num_frames: T of the training clips. None gives whole videos.
        sampling: MTTR's fixed 'windows', each with the expressions whose object it shows, or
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

    @abstractmethod
    def list_videos(self) -> Iterator[Item]:
        """Yield each ``video_id``, its ``expressions``, and ``files``: (frame, mask or None)."""

    def list_items(self) -> Iterator[Item]:
        for video in self.list_videos():
            if self.num_frames is None:
                yield video
            elif self.sampling == 'windows':
                yield from _training_windows(video, self.num_frames)
            else:
                for anchor in range(0, len(video['files']), self.num_frames):
                    yield {**video, 'anchor': anchor}

    def read_clip(self, item: Item) -> Clip:
        files = item['files']
        if self.num_frames and 'anchor' in item:
            files = [files[i] for i in frames_around(item['anchor'], len(files), self.num_frames)]
        frame_paths, mask_paths = (
            [Path(p) for p in paths if p] for paths in zip(*files, strict=True)
        )
        frames = read_frames(frame_paths)
        object_ids, masks, void_masks = [], np.zeros((0, *frames.shape[:3]), dtype=bool), None
        if mask_paths:
            labels = read_label_maps(mask_paths)
            if labels.shape != frames.shape[:3]:
                raise DataError(
                    f'{mask_paths[0]} has height and width {labels.shape[1:]}, but its frame has '
                    f'{frames.shape[1:3]}.'
                )
            present = _object_ids(labels)
            if self.num_frames is None:
                _check_described_objects_exist(item, present)
            object_ids = sorted(present.union(*(each.object_ids for each in item['expressions'])))
            masks = labels == np.array(object_ids)[:, None, None, None]
            void_masks = void if (void := labels == VOID).any() else None
        return Clip(
            video_id=item['video_id'],
            frames=frames,
            key_frames=list(range(len(frames))),
            frame_names=[path.stem for path in frame_paths],
            expressions=item['expressions'],
            object_ids=object_ids,
            masks=masks,
            visible=visibility(masks),
            ori_shape=(frames.shape[1], frames.shape[2]),
            void_masks=void_masks,
        )


def numbered_images(folder: Path) -> dict[int, str]:
    """The images in a folder that are named by a number. Strings pickle faster than paths."""
    return {
        int(path.stem): str(path)
        for path in sorted(folder.iterdir())
        if path.stem.isdecimal() and path.suffix.lower() in ('.jpg', '.jpeg', '.png')
    }


def _object_ids(labels: np.ndarray) -> set[int]:
    return set(np.unique(labels[labels != 0]).tolist()) - {VOID}


def _check_described_objects_exist(video: Item, object_ids: set[int]) -> None:
    for expression in video['expressions']:
        if absent := set(expression.object_ids) - object_ids:
            raise DataError(
                f'"{expression.text}" describes object {min(absent)} of {video["video_id"]}, but '
                f'the masks in {Path(video["files"][0][1]).parent} hold only the ids '
                f'{sorted(object_ids)}.'
            )


def _training_windows(video: Item, length: int) -> Iterator[Item]:
    ids_by_frame = [_object_ids(read_label_maps([Path(mask)])) for _, mask in video['files']]
    _check_described_objects_exist(video, set().union(*ids_by_frame))
    for window in covering_windows(len(ids_by_frame), length):
        present = set().union(*(ids_by_frame[index] for index in window))
        if shown := [each for each in video['expressions'] if present & set(each.object_ids)]:
            files = [video['files'][index] for index in window]
            files += files[-1:] * (length - len(files))
            yield {**video, 'files': files, 'expressions': shown}
