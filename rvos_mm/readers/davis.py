"""Ref-DAVIS16 and Ref-DAVIS17 (Khoreva et al., ACCV 2018)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path, PurePosixPath
from typing import ClassVar

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import BinaryMaps, LabelMaps
from rvos_mm.video.names import listed_images, numbered_images

from .base import Benchmark, Counts, Video, stems, whole_video
from .categories import read_categories
from .text_files import read_lines
from .youtube_vos import read_meta_expressions

# The four annotator sets in their usual order.
TEXT_FILES = [f'Davis17_annot{number}{kind}.txt' for number in '12' for kind in ('', '_full_video')]
TEXT_FILES_2016 = ['Davis16_annot1.txt', 'Davis16_annot2.txt']
MISSPELT = {'clasic-car': 'classic-car', 'dog-scale': 'dogs-scale', 'motor-bike': 'motorbike'}
# The optional start is a UTF-8 byte order mark as Latin-1 shows it.
TEXT_LINE = re.compile(r'(?:\xef\xbb\xbf)?\s*(\S+)\s+(\d+)\s*(.*)')


class RefDAVIS17(Benchmark):
    """The archives as unzipped, or as ReferFormer's conversion leaves them."""

    FOLDERS = ('ref-davis',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {'val': Counts(30, 244), 'train': Counts(60, None)}
    PROTOCOLS = ('unsupervised', 'own-object')
    FURTHER_PROTOCOLS = ('semi-supervised',)

    expressions: dict[str, list[Expression]] | None

    def read_index(self) -> list[str]:
        self.converted_split = {'val': 'valid'}.get(self.split, self.split)
        converted = self.optional(f'meta_expressions/{self.converted_split}/meta_expressions.json')
        if converted and not self.optional('davis_text_annotations'):
            self.expressions = {
                video: [each._replace(annotator=int(each.id) % 4) for each in listing.expressions]
                for video, listing in read_meta_expressions(converted).items()
            }
            return list(self.expressions)
        self.expressions = _texts_if_any(self, TEXT_FILES)
        return listed_videos(self.locate(f'DAVIS/ImageSets/2017/{self.split}.txt'))

    def find(self, video_id: str) -> Iterator[Video]:
        kinds = 'JPEGImages', 'Annotations', 'Annotations_unsupervised'
        frames_dir, own, unsupervised = (f'DAVIS/{kind}/480p/{video_id}' for kind in kinds)
        moved_frames, moved_masks = (
            f'{self.converted_split}/{kind}/{video_id}' for kind in kinds[:2]
        )
        folders = [self.locate(frames_dir, moved_frames)] if self.with_frames else []
        if self.with_masks:
            folders.append(self.locate(own, unsupervised, moved_masks))
            if self.optional(own) and self.optional('DAVIS/Annotations_unsupervised'):
                folders.append(self.locate(unsupervised))
        images = consecutive_images(folders)
        frames, names = images[0] if self.with_frames else None, stems(images[0])
        masks = list(map(LabelMaps, images[self.with_frames :]))
        if self.expressions is not None:
            expressions = expressions_of(video_id, self.expressions, self.root)
        else:
            count = max(masks[0].ids_shown(0), default=1) if masks else 0
            expressions = unworded_expressions(count, len(TEXT_FILES))
        video = whole_video(video_id, frames, names, expressions, *masks)
        if self.with_frames and self.with_masks:
            video.check_described_objects()
        yield video

    def read_categories(self) -> dict[tuple[str, str], list[str]]:
        annotator = TEXT_FILES.index('Davis17_annot1_full_video.txt')  # the only set that has them
        return {
            (video, _expression_id(id_, annotator, len(TEXT_FILES))): kinds
            for video, id_, kinds in read_categories(self, 'DAVIS17')
        }


class RefDAVIS16(Benchmark):
    """One foreground per video: every pixel of its masks that is not 0."""

    FOLDERS = ('ref-davis16', 'davis2016')
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {'val': Counts(20, None), 'train': Counts(30, None)}

    def read_index(self) -> list[str]:
        self.expressions = _texts_if_any(self, TEXT_FILES_2016)
        lists = (f'DAVIS/ImageSets/{kind}/{self.split}.txt' for kind in ('480p', '2016'))
        return listed_videos(self.locate(*lists))

    def find(self, video_id: str) -> Iterator[Video]:
        kinds = compress(('JPEGImages', 'Annotations'), (self.with_frames, self.with_masks))
        images = consecutive_images(
            [self.locate(f'DAVIS/{each}/480p/{video_id}') for each in kinds]
        )
        if self.expressions is not None:
            worded = expressions_of(video_id, self.expressions, self.root)
            expressions = [each._replace(object_ids=(1,)) for each in worded]
        else:
            expressions = unworded_expressions(1, len(TEXT_FILES_2016))
        frames = images[0] if self.with_frames else None
        masks = BinaryMaps({1: images[-1]}) if self.with_masks else None
        yield whole_video(video_id, frames, stems(images[0]), expressions, masks)


def listed_videos(path: Path) -> list[str]:
    """Each line is a video's name, or the paths of one of its frames and masks."""
    first_words = [PurePosixPath(line.split()[0]) for _, line in read_lines(path)]
    return list(dict.fromkeys(word.parent.name or word.name for word in first_words))


def _texts_if_any(benchmark: Benchmark, names: list[str]) -> dict[str, list[Expression]] | None:
    if not (benchmark.needs_sentences or benchmark.optional('davis_text_annotations')):
        benchmark.has_sentences = False
        return None
    return read_texts([benchmark.locate(f'davis_text_annotations/{name}') for name in names])


def unworded_expressions(num_objects: int, num_sets: int) -> list[Expression]:
    """Each set describes every object once, so scoring can do without the words."""
    return [
        Expression(_expression_id(id_, annotator, num_sets), f'object {id_}', (id_,), annotator)
        for annotator in range(num_sets)
        for id_ in range(1, num_objects + 1)
    ]


def _expression_id(object_id: int, annotator: int, num_sets: int) -> str:
    """As in ReferFormer's conversion."""
    return str(num_sets * (object_id - 1) + annotator)


def read_texts(paths: list[Path]) -> dict[str, list[Expression]]:
    """Each video's expressions, set after set."""
    expressions = defaultdict(list)
    for annotator, path in enumerate(paths):
        # The second annotator's files are not UTF-8.
        for place, line in read_lines(path, 'latin-1' if 'annot2' in path.name else 'utf-8-sig'):
            if not (match := TEXT_LINE.fullmatch(line)):
                raise DataError(f'{place} should read: VIDEO OBJECT_ID "expression".')
            video, object_id, text = match[1], int(match[2]), match[3].strip('" \t')
            if not text:
                raise DataError(
                    f'{place}: the expression for object {object_id} of {video} is empty.'
                )
            id_ = _expression_id(object_id, annotator, len(paths))
            expression = Expression(id_, text, (object_id,), annotator)
            expressions[MISSPELT.get(video, video)].append(expression)
    return dict(expressions)


def expressions_of(video: str, texts: dict[str, list[Expression]], root: Path) -> list[Expression]:
    if video not in texts:
        raise DataError(f'The annotation files in {root} have no text for {video}.')
    return texts[video]


def consecutive_images(folders: list[Path]) -> list[list[str]]:
    """The images of each folder. All must run from the first number to the last with no gap."""
    numbers = [number for folder in folders for number in numbered_images(folder)]
    span = range(min(numbers, default=0), max(numbers, default=-1) + 1)
    return [listed_images(folder, span) for folder in folders]
