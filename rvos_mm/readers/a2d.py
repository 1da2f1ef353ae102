"""A2D-Sentences (Gavrilyuk et al., CVPR 2018), and A2Dre and A2Dre+ (Bellver et al., 2023)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import h5py
import numpy as np

from rvos_mm.errors import DataError, check_choice
from rvos_mm.expressions import Expression
from rvos_mm.masks.frame_masks import SeparateMasks
from rvos_mm.masks.sources import MaskSource, Objects
from rvos_mm.video import Footage, ImageFiles, VideoFile
from rvos_mm.video.names import listed_images, numbered_images

from .base import Counts, Video
from .categories import read_categories
from .single_frames import SingleFrameBenchmark
from .text_files import SEPARATOR, read_lines, read_table, split_cells, whole_number

SPLITS = {'0': 'train', '1': 'test'}
TABLES = ('text_annotations/a2d_annotation.txt', 'a2d_annotation.txt')
COLUMNS = ('video_id', 'instance_id', 'query')


class A2DSentences(SingleFrameBenchmark):
    """Each annotated frame, with the expressions of the objects that it shows."""

    FOLDERS = ('a2d_sentences',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {
        'test': Counts(737, 1295),
        'train': Counts(3017, 5359),
    }
    MASK_FOLDERS = tuple(
        f'{parent}/a2d_annotation_with_instances' for parent in ('text_annotations', '.', 'Release')
    )
    COCO_TRUTH = 'a2d_sentences_test_annotations_in_coco_format.json'

    def read_index(self) -> list[str]:
        check_choice('split', self.split, tuple(self.PUBLISHED))
        if index := self.index_without_sentences(*TABLES):
            return index
        splits = read_splits(videoset := self.locate('Release/videoset.csv', 'videoset.csv'))
        self.expressions = collect_expressions(read_table(self.locate(*TABLES), COLUMNS))
        if unlisted := sorted(self.expressions.keys() - splits.keys()):
            raise DataError(f'The video {unlisted[0]} has expressions but is not in {videoset}.')
        return [video for video in self.expressions if splits[video] == self.split]

    def find_annotated(self, video_id: str) -> Iterator[Video]:
        frames = self.find_frames(video_id) if self.with_frames else None
        folder = self.locate(*self.MASK_FOLDERS) / video_id
        if not (paths := sorted(folder.glob('[0-9]*.h5'))):
            raise DataError(f'The masks of video {video_id} are missing from {folder}.')
        for path in paths:
            number, masks = whole_number(path.stem, str(path)), H5Masks(str(path))
            present = masks.listed_ids()
            if shown := [
                each for each in self.expressions[video_id] if each.object_ids[0] in present
            ]:
                yield Video(video_id, frames, [number - 1], [str(number)], shown, masks)

    def read_categories(self) -> dict[tuple[str, str], list[str]]:
        if self.split not in ('test', 'non-trivial'):  # A2Dre+ has other sentences
            return {}
        return {(video, str(id_)): kinds for video, id_, kinds in read_categories(self, 'A2D')}

    def find_frames(self, video_id: str) -> Footage:
        clips = self.locate('Release/clips320H', 'Release/CLIPS320', 'Release/pngs320H', 'pngs320H')
        if (folder := clips / video_id).is_dir():
            return ImageFiles(listed_images(folder, range(1, len(numbered_images(folder)) + 1)))
        if not (path := clips / f'{video_id}.mp4').is_file():
            raise DataError(f'The video {path} is missing.')
        return VideoFile(str(path))


class A2Dre(A2DSentences):
    """A2D's test videos with other texts. The split is 'non-trivial' (A2Dre), or one of A2Dre+.

    Several joined by '+', such as 'appearance+no_spatial', give the objects that all of them
    describe, each with an expression from each.
    """

    PUBLISHED: ClassVar[Mapping[str, Counts]] = {'non-trivial': Counts(191, 434)} | {
        prefix + kind: Counts(None, count)
        for kind, count in dict(
            appearance=428, spatial=417, verb_motion=318, verb_static=275
        ).items()
        for prefix in ('', 'no_')
    }

    def read_index(self) -> list[str]:
        names = self.split.split('+')
        sets = [self._read_texts(name) for name in names]
        self.expressions = {}
        for video in sets[0]:
            described = [{each.id: each for each in texts.get(video, [])} for texts in sets]
            if shared := [id_ for id_ in described[0] if all(id_ in each for each in described)]:
                self.expressions[video] = [
                    texts[id_]._replace(id=f'{id_}_{name}' if names[1:] else id_)
                    for id_ in shared
                    for name, texts in zip(names, described, strict=True)
                ]
        return list(self.expressions)

    def _read_texts(self, name: str) -> dict[str, list[Expression]]:
        check_choice('split', name, tuple(self.PUBLISHED))
        folder = self.locate('../a2dre', 'a2dre')
        if name != 'non-trivial':
            path = folder / 'New_REs' / f'A2D_{name}_new_format_all_non_trivial.txt'
            return collect_expressions(read_table(path, COLUMNS, row_separator=';'))
        path = folder / 'RE_categorization' / 'A2D_RE_categorization.csv'
        rows = read_table(path, ('video_id', 'instance_id', 'ref_exp', 'ref_exp_difficulty'))
        return collect_expressions((at, row[:3]) for at, row in rows if row[3].lower() == name)


def read_splits(path: Path) -> dict[str, str]:
    """Each video's split, from ``videoset.csv``: an id, 7 other cells, then 0 or 1."""
    splits: dict[str, str] = {}
    for place, line in read_lines(path):
        separator = SEPARATOR.search(line)
        cells = split_cells(line, separator[0]) if separator else []
        if len(cells) >= 9 and (split := SPLITS.get(cells[8].removesuffix('.0'))):
            if splits.setdefault(cells[0], split) != split:
                raise DataError(f'{place} puts the video {cells[0]} into a second split.')
        elif splits:  # above the first row it would be a title or a header
            raise DataError(f'{place} should have 9 cells that end in 0 (train) or 1 (test).')
    return splits


def collect_expressions(rows: Iterator[tuple[str, list[str]]]) -> dict[str, list[Expression]]:
    """Each video's expressions, from rows of a video, an instance and a text."""
    expressions = defaultdict(list)
    for place, (video, instance, text) in rows:
        if instance.endswith('(copy)'):  # one such row was published; the originals drop it too
            continue
        if not text:
            raise DataError(f'{place}: the expression for object {instance} of {video} is empty.')
        object_id = whole_number(instance, place)
        expressions[video].append(Expression(str(object_id), text, (object_id,)))
    return dict(expressions)


@dataclass(frozen=True)
class H5Masks(MaskSource):
    """The objects on one frame."""

    path: str

    def __str__(self) -> str:
        return self.path

    def listed_ids(self) -> list[int]:
        with self._open() as file:
            return np.ravel(file['instance'][()]).astype(int).tolist()

    def frame(self, key: int) -> SeparateMasks:
        ids, masks, _ = self.read([key])
        return SeparateMasks(masks.shape[2:], ids, lambda id_: masks[ids.index(id_), 0])

    def read(self, keys: Sequence[int]) -> Objects:
        with self._open() as file:
            stored = file['reMask'][()]  # MATLAB's order: (N, W, H), or (W, H) for one
        masks = stored.reshape(-1, 1, *stored.shape[-2:]).swapaxes(-1, -2).astype(bool)
        if len(masks) < len(listed := self.listed_ids()):
            raise DataError(f'{self.path} has {len(masks)} masks for {len(listed)} objects.')
        # A few files repeat an id or have spare masks. Those stay objects that no text refers to.
        ids = [-1 if id_ in listed[:index] else id_ for index, id_ in enumerate(listed)]
        return Objects(ids + [-1] * (len(masks) - len(ids)), masks)

    @contextmanager
    def _open(self) -> Iterator[h5py.File]:
        try:
            with h5py.File(self.path, locking=False) as file:
                yield file
        except (OSError, KeyError) as error:
            raise DataError(
                f'{self.path} is not an h5 file with instance and reMask: {error}'
            ) from error
