"""Ref-DAVIS17 (Khoreva et al., ACCV 2018), read from the unzipped DAVIS and text archives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rvos_mm.errors import DataError
from rvos_mm.registry import DATASETS
from rvos_mm.structures import Expression, covering_windows

from .base import Item, ReferringDataset
from .clip import Clip
from .media import read_frames, read_label_maps
from .text_files import read_lines

VOID = 255
# The four annotator sets in their usual order. The second annotator's files are not UTF-8.
TEXT_FILES = {
    'Davis17_annot1.txt': 'utf-8-sig',
    'Davis17_annot1_full_video.txt': 'utf-8-sig',
    'Davis17_annot2.txt': 'latin-1',
    'Davis17_annot2_full_video.txt': 'latin-1',
}
MISSPELT = {'clasic-car': 'classic-car', 'dog-scale': 'dogs-scale', 'motor-bike': 'motorbike'}
# The optional start is a UTF-8 byte order mark as Latin-1 shows it.
TEXT_LINE = re.compile(r'(?:\xef\xbb\xbf)?\s*(\S+)\s+(\d+)\s*(.*)')


@DATASETS.register_module()
class RefDAVIS17Dataset(ReferringDataset):
    """Whole videos for testing, or fixed windows for training. Every frame is a key frame.

    Args:
        split: The name of a list in ``DAVIS/ImageSets/2017``: 'train' or 'val'.
        num_frames: T of the training windows, each of which comes with the expressions whose
            object it shows. None gives whole videos with all their expressions.
        annotations: The folder of masks under ``DAVIS``.
        **kwargs: See :class:`ReferringDataset`.
    """

    def __init__(
        self, num_frames: int | None = None, annotations: str = 'Annotations', **kwargs: Any
    ) -> None:
        self.num_frames = num_frames
        self.annotations = annotations
        super().__init__(**kwargs)

    def list_items(self) -> Iterator[Item]:
        listed = read_lines(self.locate(f'DAVIS/ImageSets/2017/{self.split}.txt'))
        expressions = self._read_expressions()
        for video in self.select_videos([line.strip() for _, line in listed]):
            files = _pair_files(
                self.locate(f'DAVIS/JPEGImages/480p/{video}'),
                self.locate(f'DAVIS/{self.annotations}/480p/{video}'),
            )
            if video not in expressions:
                raise DataError(f'{self.data_root}/davis_text_annotations has no text for {video}.')
            item = dict(video_id=video, files=files, expressions=expressions[video])
            if self.num_frames is None:
                yield item
            else:
                yield from _training_windows(item, self.num_frames)

    def read_clip(self, item: Item) -> Clip:
        frame_paths, mask_paths = zip(*item['files'], strict=True)
        frames, labels = read_frames(frame_paths), read_label_maps(mask_paths)
        if labels.shape != frames.shape[:3]:
            raise DataError(
                f'{mask_paths[0]} has height and width {labels.shape[1:]}, but its frame has '
                f'{frames.shape[1:3]}.'
            )
        object_ids = _object_ids(labels)
        _check_described_objects_exist(item, object_ids)
        masks = labels == np.array(object_ids, dtype=labels.dtype)[:, None, None, None]
        void_masks = labels == VOID
        return Clip(
            video_id=item['video_id'],
            frames=frames,
            key_frames=list(range(len(frames))),
            frame_names=[path.stem for path in frame_paths],
            expressions=item['expressions'],
            object_ids=object_ids,
            masks=masks,
            visible=masks.any(axis=(2, 3)),
            ori_shape=(frames.shape[1], frames.shape[2]),
            void_masks=void_masks if void_masks.any() else None,
        )

    def _read_expressions(self) -> dict[str, list[Expression]]:
        """Each video's expressions, set after set, numbered as in ReferFormer's conversion."""
        expressions = defaultdict(list)
        for annotator, (name, encoding) in enumerate(TEXT_FILES.items()):
            for place, line in read_lines(self.locate(f'davis_text_annotations/{name}'), encoding):
                if not (match := TEXT_LINE.fullmatch(line)):
                    raise DataError(f'{place} should read: VIDEO OBJECT_ID "expression".')
                video, object_id, text = match[1], int(match[2]), match[3].strip('" \t')
                if not text:
                    raise DataError(
                        f'{place}: the expression for object {object_id} of {video} is empty.'
                    )
                number = len(TEXT_FILES) * (object_id - 1) + annotator
                expression = Expression(str(number), text, (object_id,), annotator)
                expressions[MISSPELT.get(video, video)].append(expression)
        return dict(expressions)


def _pair_files(frames_dir: Path, masks_dir: Path) -> list[tuple[Path, Path]]:
    """Each frame with its mask. Their numbers must run from the first to the last with no gap."""
    frames, masks = _numbered_images(frames_dir), _numbered_images(masks_dir)
    if not (numbers := frames.keys() | masks.keys()):
        raise DataError(f'{frames_dir} holds no frames.')
    for number in range(min(numbers), max(numbers) + 1):
        if number not in frames:
            raise DataError(f'The frame {frames_dir / f"{number:05}.jpg"} is missing.')
        if number not in masks:
            raise DataError(f'The mask {masks_dir / f"{number:05}.png"} is missing.')
    return [(frames[number], masks[number]) for number in sorted(numbers)]


def _numbered_images(folder: Path) -> dict[int, Path]:
    return {
        int(path.stem): path
        for path in sorted(folder.iterdir())
        if path.stem.isdecimal() and path.suffix.lower() in ('.jpg', '.jpeg', '.png')
    }


def _object_ids(labels: np.ndarray) -> list[int]:
    return [int(label) for label in np.unique(labels[labels != 0]) if label != VOID]


def _check_described_objects_exist(item: Item, object_ids: list[int]) -> None:
    for expression in item['expressions']:
        if (object_id := expression.object_ids[0]) not in object_ids:
            raise DataError(
                f'"{expression.text}" describes object {object_id} of {item["video_id"]}, but the '
                f'masks in {item["files"][0][1].parent} hold only the ids {object_ids}.'
            )


def _training_windows(video: Item, length: int) -> Iterator[Item]:
    ids_by_frame = [set(_object_ids(read_label_maps([mask]))) for _, mask in video['files']]
    _check_described_objects_exist(video, sorted(set().union(*ids_by_frame)))
    for window in covering_windows(len(ids_by_frame), length):
        present = set().union(*(ids_by_frame[index] for index in window))
        if shown := [each for each in video['expressions'] if each.object_ids[0] in present]:
            files = [video['files'][index] for index in window]
            files += files[-1:] * (length - len(files))
            yield {**video, 'files': files, 'expressions': shown}
