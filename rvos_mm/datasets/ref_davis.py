"""Ref-DAVIS17 (Khoreva et al., ACCV 2018), read from the unzipped DAVIS and text archives."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rvos_mm.errors import DataError
from rvos_mm.registry import DATASETS
from rvos_mm.structures import Expression

from .base import Item
from .frame_folders import FrameFolderDataset, numbered_images
from .text_files import read_lines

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
class RefDAVIS17Dataset(FrameFolderDataset):
    """The split 'train' or 'val', or any other list in ``DAVIS/ImageSets/2017``.

    Args:
        annotations: The folder of masks under ``DAVIS``.
        **kwargs: See :class:`FrameFolderDataset`.
    """

    def __init__(self, annotations: str = 'Annotations', **kwargs: Any) -> None:
        self.annotations = annotations
        super().__init__(**kwargs)

    def list_videos(self) -> Iterator[Item]:
        listed = read_lines(self.locate(f'DAVIS/ImageSets/2017/{self.split}.txt'))
        expressions = self._read_expressions()
        for video in self.select_videos([line.strip() for _, line in listed]):
            files = _pair_files(
                self.locate(f'DAVIS/JPEGImages/480p/{video}'),
                self.locate(f'DAVIS/{self.annotations}/480p/{video}'),
            )
            if video not in expressions:
                raise DataError(f'{self.data_root}/davis_text_annotations has no text for {video}.')
            yield dict(video_id=video, files=files, expressions=expressions[video])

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


def _pair_files(frames_dir: Path, masks_dir: Path) -> list[tuple[str, str]]:
    """Each frame with its mask. Their numbers must run from the first to the last with no gap."""
    frames, masks = numbered_images(frames_dir), numbered_images(masks_dir)
    if not (numbers := frames.keys() | masks.keys()):
        raise DataError(f'{frames_dir} holds no frames.')
    for number in range(min(numbers), max(numbers) + 1):
        if number not in frames:
            raise DataError(f'The frame {frames_dir / f"{number:05}.jpg"} is missing.')
        if number not in masks:
            raise DataError(f'The mask {masks_dir / f"{number:05}.png"} is missing.')
    return [(frames[number], masks[number]) for number in sorted(numbers)]
