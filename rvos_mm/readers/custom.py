"""A user's own videos, in the format of docs/your_own_data.md."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import ClassVar

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import LabelMaps
from rvos_mm.video.frames import ImageFiles, VideoFile, listed_images, numbered_images

from .base import Benchmark, Counts, Video, stems
from .text_files import read_table, whole_number


class CustomVideos(Benchmark):
    """``SPLIT.csv`` with ``videos/`` and ``masks/``. Only frames that have a mask are used."""

    FOLDERS = ('custom',)
    PUBLISHED: ClassVar[Mapping[str, Counts]] = dict.fromkeys(('val', 'train'), Counts(None, None))

    def read_index(self) -> list[str]:
        self.sources = defaultdict(list)
        for path in self.locate('videos').iterdir():
            self.sources[path.name if path.is_dir() else path.stem].append(path)
        file_names = {path.name: video for video, paths in self.sources.items() for path in paths}

        self.expressions: dict[str, list[Expression]] = defaultdict(list)
        rows = read_table(self.locate(f'{self.split}.csv'), ('video', 'objects', 'expression'))
        self.has_masks = self.optional('masks') is not None
        for place, (video, objects, text) in rows:
            if not text:
                raise DataError(f'{place}: the expression is empty.')
            if self.has_masks and not objects:
                raise DataError(f'{place} names no object. Write 0 if none is meant.')
            ids = {whole_number(each, place) for each in objects.replace('+', ' ').split()} - {0}
            so_far = self.expressions[file_names.get(video, video)]
            so_far.append(Expression(str(len(so_far)), text, tuple(sorted(ids))))
        return list(self.expressions)

    def find(self, video_id: str) -> Iterator[Video]:
        if len(sources := self.sources[video_id]) != 1:
            raise DataError(
                f'{self.root / "videos"} should have one file or folder named {video_id}, '
                f'but has {len(sources)}.'
            )
        expressions, masks, numbers = self.expressions[video_id], None, None
        if self.has_masks:
            numbers = list(numbered_images(folder := self.locate(f'masks/{video_id}')))
            # Where only one object is described, a white mask can only mean that one.
            ids = {id_ for each in expressions for id_ in each.object_ids}
            masks = LabelMaps(
                listed_images(folder, numbers), white=min(ids) if len(ids) == 1 else None
            )
        yield Video(video_id, *_frames(sources[0], numbers), expressions, masks)


def _frames(
    source: Path, numbers: list[int] | None
) -> tuple[ImageFiles | VideoFile, list[int], list[str]]:
    """The frames with these numbers, or all: their source, their positions and their names."""
    if source.is_dir():
        paths = listed_images(source, numbers or list(numbered_images(source)))
        return ImageFiles(paths), list(range(len(paths))), stems(paths)
    length = len(file := VideoFile(str(source)))
    numbers = numbers or list(range(length))
    if not numbers or numbers[-1] >= length:
        raise DataError(
            f'{source} has only {length} frames, but a mask is for frame '
            f'{max(numbers, default=0)}. The frames of a video file count from 0.'
        )
    return file, numbers, [f'{number:05}' for number in numbers]
