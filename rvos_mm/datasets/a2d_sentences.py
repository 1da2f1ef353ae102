"""A2D-Sentences (Gavrilyuk et al., CVPR 2018), read from its videos, h5 masks and tables."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from rvos_mm.errors import DataError, check_choice
from rvos_mm.registry import DATASETS
from rvos_mm.structures import Expression

from .base import Item, ReferringDataset
from .clip import Clip, visibility
from .media import read_video_window
from .text_files import SEPARATOR, read_lines, read_table, split_cells

SPLITS = {'0': 'train', '1': 'test'}


@DATASETS.register_module()
class A2DSentencesDataset(ReferringDataset):
    """One clip round each annotated frame, with the expressions of the objects that it shows.

    Args:
        split: 'train' or 'test'.
        num_frames: T. The annotated frame is the only key frame, at position T // 2.
        **kwargs: See :class:`ReferringDataset`.
    """

    def __init__(self, split: str, num_frames: int = 8, **kwargs: Any) -> None:
        check_choice('split', split, tuple(SPLITS.values()))
        self.num_frames = num_frames
        super().__init__(split=split, **kwargs)

    def list_items(self) -> Iterator[Item]:
        videoset = self.locate('Release/videoset.csv')
        clips_dir = self.locate('Release/clips320H')
        masks_dir = self.locate('text_annotations/a2d_annotation_with_instances')
        splits = read_splits(videoset)
        expressions = read_expressions(self.locate('text_annotations/a2d_annotation.txt'))
        if unlisted := sorted(expressions.keys() - splits.keys()):
            raise DataError(f'The video {unlisted[0]} has expressions but is not in {videoset}.')

        for video in self.select_videos([v for v in expressions if splits[v] == self.split]):
            if not (video_path := clips_dir / f'{video}.mp4').is_file():
                raise DataError(f'The video {video_path} is missing.')
            if not (mask_paths := sorted((masks_dir / video).glob('[0-9]*.h5'))):
                raise DataError(f'The masks of video {video} are missing from {masks_dir / video}.')
            for mask_path in mask_paths:
                if not mask_path.stem.isdecimal():
                    raise DataError(f'{mask_path} is not named by a frame number alone.')
                with _open_annotation(mask_path) as annotation:
                    present = _object_ids(annotation)
                if shown := [each for each in expressions[video] if each.object_ids[0] in present]:
                    paths = dict(video_path=video_path, mask_path=mask_path)
                    yield dict(video_id=video, expressions=shown, **paths)

    def read_clip(self, item: Item) -> Clip:
        video_path, mask_path = item['video_path'], item['mask_path']
        frame_number = int(mask_path.stem)  # counts from 1
        frames = read_video_window(video_path, frame_number - 1, self.num_frames)
        with _open_annotation(mask_path) as annotation:
            object_ids = _object_ids(annotation)
            stored = annotation['reMask'][()]  # MATLAB's order: (N, W, H), or (W, H) for one
        masks = stored.reshape(-1, 1, *stored.shape[-2:]).swapaxes(-1, -2).astype(bool)

        if len(masks) < len(object_ids) or masks.shape[2:] != frames.shape[1:3]:
            raise DataError(
                f'{mask_path} has {len(masks)} masks of {masks.shape[2:]} pixels for '
                f'{len(object_ids)} objects in frames of {frames.shape[1:3]}.'
            )
        # A few files repeat an id or have spare masks. Those stay objects that no text refers to.
        object_ids = [-1 if id_ in object_ids[:i] else id_ for i, id_ in enumerate(object_ids)]
        object_ids += [-1] * (len(masks) - len(object_ids))
        return Clip(
            video_id=video_path.stem,
            frames=frames,
            key_frames=[self.num_frames // 2],
            frame_names=[str(frame_number)],
            expressions=item['expressions'],
            object_ids=object_ids,
            masks=masks,
            visible=visibility(masks),
            ori_shape=(frames.shape[1], frames.shape[2]),
        )


def read_splits(path: Path) -> dict[str, str]:
    """Each video's split, from ``videoset.csv``: an id, 7 other cells, then 0 or 1."""
    splits: dict[str, str] = {}
    for place, line in read_lines(path):
        separator = SEPARATOR.search(line)
        cells = split_cells(line, separator[0]) if separator else []
        if len(cells) >= 9 and cells[8] in SPLITS:
            splits[cells[0]] = SPLITS[cells[8]]
        elif splits:  # above the first row it would be a title or a header
            raise DataError(f'{place} should have 9 cells that end in 0 (train) or 1 (test).')
    return splits


def read_expressions(path: Path) -> dict[str, list[Expression]]:
    """Each video's expressions, from ``a2d_annotation.txt``."""
    expressions = defaultdict(list)
    for place, (video, instance, text) in read_table(path, ('video_id', 'instance_id', 'query')):
        if instance.endswith('(copy)'):  # one such row was published; the originals drop it too
            continue
        if not instance.isdecimal():
            raise DataError(f'{place}: the instance_id {instance!r} is not a whole number.')
        if not text:
            raise DataError(f'{place}: the expression for object {instance} of {video} is empty.')
        expressions[video].append(Expression(str(int(instance)), text, (int(instance),)))
    return dict(expressions)


@contextmanager
def _open_annotation(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, locking=False) as annotation:
            yield annotation
    except (OSError, KeyError) as error:
        raise DataError(f'{path} is not an h5 file with instance and reMask: {error}') from error


def _object_ids(annotation: h5py.File) -> list[int]:
    return np.ravel(annotation['instance'][()]).astype(int).tolist()
