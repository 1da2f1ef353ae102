"""A user's own videos, in the format of docs/your_own_data.md."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

from PIL import ImageColor

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.legend import Colour
from rvos_mm.masks.sources import LabelMaps
from rvos_mm.video import Footage, ImageFiles, footage_at
from rvos_mm.video.names import composed, listed_images, numbered_images

from .base import Benchmark, Counts, Video, stems
from .text_files import from_text_cell, read_table, whole_number

COLUMNS = ('video', 'objects', 'expression')
_OBJECT = re.compile(r'(?:rgb)?\([^)]*\)|[^\s+]+', re.IGNORECASE)


class CustomVideos(Benchmark):
    """``SPLIT.csv`` with ``videos/`` and ``masks/``. Only frames that have a mask are used."""

    FOLDERS = ('custom',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = dict.fromkeys(('val', 'train'), Counts(None, None))
    MASKS_CHOOSE_FRAMES = True

    def default_split(self) -> str:
        return 'train' if self.optional('train.csv') and not self.optional('val.csv') else 'val'

    def read_index(self) -> list[str]:
        self.sources = defaultdict(list)
        if folder := self.locate('videos') if self.with_frames else self.optional('videos'):
            for path in folder.iterdir():
                self.sources[composed(path.name if path.is_dir() else path.stem)].append(path)
        self.has_masks = self.optional('masks') is not None

        self.expressions: dict[str, list[Expression]] = defaultdict(list)
        self.objects: dict[str, list[int | Colour]] = defaultdict(list)
        table = self.locate(f'{self.split}.csv')
        for place, (video, objects, text) in read_table(table, COLUMNS):
            for cell, what in [(video, 'video'), (text, 'expression')]:
                if not cell:
                    raise DataError(f'{place}: the {what} is empty.')
            if self.has_masks and not objects:
                raise DataError(f'{place} names no object. Write 0 if none is meant.')
            video_id = self._video_id(from_text_cell(video))
            ids, so_far = self._object_ids(video_id, objects, place), self.expressions[video_id]
            so_far.append(Expression(str(len(so_far)), from_text_cell(text), ids))
        return list(self.expressions)

    def find(self, video_id: str) -> Iterator[Video]:
        source = self._source(video_id) if self.with_frames else None
        masks = self._mask_files(video_id)
        if source:
            frames, key_frames, names = _frames(source, list(masks))
        else:
            frames, key_frames, names = None, list(masks), [f'{number:05}' for number in masks]
        colours = {
            id_: each
            for id_, each in enumerate(self.objects[video_id], start=1)
            if isinstance(each, tuple)
        }
        expressions = self.expressions[video_id]
        video = Video(video_id, frames, key_frames, names, expressions, None, colours=colours)
        if masks and self.with_masks:
            video = replace(video, masks=LabelMaps(list(masks.values()), video.legend))
            video.check_described_objects()
        yield video

    def _mask_files(self, video_id: str) -> dict[int, str]:
        if not (self.has_masks and self.with_masks):
            folder = self.optional(f'masks/{video_id}')
            return numbered_images(folder) if folder else {}
        if not (masks := numbered_images(folder := self.locate(f'masks/{video_id}'))):
            raise DataError(f'{folder} holds no numbered images.')
        return masks

    def _video_id(self, name: str) -> str:
        """The table may name a video file with or without its suffix."""
        stem, _, suffix = name.rpartition('.')
        if self.sources:
            is_file = any(composed(path.name) == name for path in self.sources.get(stem, []))
        else:
            is_file = suffix[:1].isalpha() and bool(stem) and not self.optional(f'masks/{name}')
        return stem if is_file else name

    def _source(self, video_id: str) -> Path:
        if len(sources := self.sources.get(video_id, [])) != 1:
            raise DataError(
                f'{self.root / "videos"} should have one file or folder named {video_id}, '
                f'but has {len(sources)}.'
            )
        return sources[0]

    def _object_ids(self, video_id: str, cell: str, place: str) -> tuple[int, ...]:
        """The ids that a cell names. Colours get the ids 1, 2, ... as their video names them."""
        named = [_id_or_colour(word, place) for word in _OBJECT.findall(cell)]
        if 0 in named and len(named) > 1:
            raise DataError(
                f'{place}: {cell!r} names both an object and 0, which means none. '
                'Write a colour like #ff0000 or rgb(255,0,0).'
            )
        known = self.objects[video_id]
        known += [each for each in dict.fromkeys(named) if each != 0 and each not in known]
        if len({isinstance(each, int) for each in known}) > 1:
            raise DataError(f'{place}: name all objects of {video_id} by id, or all by colour.')
        ids = {each if isinstance(each, int) else known.index(each) + 1 for each in named}
        return tuple(sorted(ids - {0}))


def _id_or_colour(word: str, place: str) -> int | Colour:
    if word[0].isdigit():
        return whole_number(word, place)
    try:
        red, green, blue, *_ = ImageColor.getrgb(f'rgb{word}' if word[0] == '(' else word)
        if max(red, green, blue) <= 255:
            return red, green, blue
    except ValueError:
        pass
    raise DataError(f'{place}: {word!r} is not a whole number, nor a colour like #ff0000.')


def _frames(source: Path, numbers: list[int]) -> tuple[Footage | None, list[int], list[str]]:
    """The frames with these numbers, or all: their footage, their positions and their names."""
    if source.is_dir():
        paths = listed_images(source, numbers or list(numbered_images(source)))
        return ImageFiles(paths), list(range(len(paths))), stems(paths)
    length = len(file := footage_at(source))
    numbers = numbers or list(range(length))
    if not numbers or numbers[-1] >= length:
        raise DataError(
            f'{source} has only {length} frames, but a mask is for frame '
            f'{max(numbers, default=0)}. The frames of a video file count from 0.'
        )
    return file, numbers, [f'{number:05}' for number in numbers]
