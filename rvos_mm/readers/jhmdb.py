"""JHMDB-Sentences (Gavrilyuk et al., CVPR 2018), which has only a test split."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from rvos_mm.errors import DataError, check_choice
from rvos_mm.expressions import Expression
from rvos_mm.masks.frame_masks import SeparateMasks
from rvos_mm.masks.sources import MaskSource
from rvos_mm.video import Footage, ImageFiles
from rvos_mm.video.names import listed_images, numbered_images

from .base import Counts, Video
from .single_frames import SingleFrameBenchmark
from .text_files import expecting, read_json, read_table

TABLE = 'jhmdb_annotation.txt'
FRAME_LIST = 'jhmdb_sentences_samples_metadata.json'


class JHMDBSentences(SingleFrameBenchmark):
    """The three frames per video that MTTR once drew or, without its list, every frame."""

    FOLDERS = ('jhmdb_sentences',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {'test': Counts(928, 928)}
    MASK_FOLDERS = ('puppet_mask',)
    COCO_TRUTH = 'jhmdb_sentences_gt_annotations_in_coco_format.json'

    def read_index(self) -> list[str]:
        check_choice('split', self.split, tuple(self.PUBLISHED))
        if not self.index_without_sentences(TABLE):
            self.expressions = {}
            for place, (video, text) in read_table(self.locate(TABLE), ('video_id', 'query')):
                if video in self.expressions:
                    raise DataError(f'{place}: the video {video} has an expression already.')
                self.expressions[video] = [Expression('0', text, (0,))]
        self._folders: dict[str, dict[str, Path]] = {}
        self.listed_frames: dict[str, list[int]] = defaultdict(list)
        if path := self.optional(FRAME_LIST):
            with expecting(path, 'rows that start with a video and the path of its frame'):
                for video, frame_path, *_ in read_json(path):
                    self.listed_frames[video].append(int(Path(frame_path).stem))
            if unlisted := sorted(self.expressions.keys() - self.listed_frames.keys()):
                raise DataError(f'{path} lists no frames of video {unlisted[0]}.')
        elif self.optional(*self.MASK_FOLDERS):
            self.caveats.append('every frame')
        return list(self.expressions)

    def find_frames(self, video_id: str) -> Footage:
        folder = self._folder('Rename_Images', video_id)
        return ImageFiles(listed_images(folder, range(1, len(numbered_images(folder)) + 1)))

    def find_annotated(self, video_id: str) -> Iterator[Video]:
        path = str(self._folder('puppet_mask', video_id) / 'puppet_mask.mat')
        with _reading(path):
            shape = {name: shape for name, shape, _ in whosmat(path)}['part_mask']
        # Some videos have more frames than masks.
        numbers, frames = range(1, (*shape, 1)[2] + 1), None
        if self.with_frames:
            frames = ImageFiles(listed_images(self._folder('Rename_Images', video_id), numbers))
        for number in self.listed_frames.get(video_id, numbers):
            if number not in numbers:
                raise DataError(f'{path} has no mask for the listed frame {number}.')
            masks = PuppetMask(path, number - 1)
            yield Video(
                video_id, frames, [number - 1], [str(number)], self.expressions[video_id], masks
            )

    def _folder(self, kind: str, video_id: str) -> Path:
        """A video's folder, which lies in that of its action."""
        if kind not in self._folders:
            self._folders[kind] = {path.name: path for path in self.locate(kind).glob('[!.]*/*')}
        if video_id not in self._folders[kind]:
            raise DataError(f'The video {video_id} is not in any folder of {self.root / kind}.')
        return self._folders[kind][video_id]


@dataclass(frozen=True)
class PuppetMask(MaskSource):
    """The one person on one frame."""

    path: str
    position: int

    def __str__(self) -> str:
        return self.path

    def frame(self, key: int) -> SeparateMasks:
        with _reading(self.path):
            stored = loadmat(self.path)['part_mask']
        mask = stored.reshape(*stored.shape[:2], -1)[..., self.position] != 0
        return SeparateMasks(mask.shape, [0], lambda _: mask)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, MatReadError, zlib.error) as error:
        raise DataError(f'{path} is not a MAT file with part_mask: {error}') from error
