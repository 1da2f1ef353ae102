"""Ref-YouTube-VOS (Seo et al., ECCV 2020), and MeViS (Ding et al., ICCV 2023) in its likeness."""

import filecmp
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import BinaryMaps, LabelMaps, MaskSource, Outlines
from rvos_mm.video.frames import Size, image_size
from rvos_mm.video.names import listed_images

from .base import Benchmark, Counts, Video, stems, whole_video
from .text_files import expecting, image_size_in, read_json, sentence, whole_number

VALID_VIDEOS = 202
# The first release's name, then the second's.
MEVIS_LISTS = (
    'meta_expressions.json',
    'meta_expressions_v2.json',
    'meta_expressions_v2_release.json',
)


class Listing(NamedTuple):
    frame_numbers: list[int]
    expressions: list[Expression]


def read_meta_expressions(path: Path, ids_key: str = 'obj_id') -> dict[str, Listing]:
    """Each video's frames, and its expressions with the objects under their ``ids_key``."""
    with expecting(path, 'an entry "videos"'):
        videos = read_json(path)['videos'].items()
    listings = {}
    for video, entry in videos:
        place = f'{path}, video {video}'
        with expecting(f'{place},', 'frames and expressions'):
            expressions = [
                Expression(
                    id_, sentence(each['exp']), tuple(_numbers(each.get(ids_key, []), place))
                )
                for id_, each in entry['expressions'].items()
            ]
            numbers = sorted(_numbers(entry['frames'], place))
        if len(set(numbers)) < len(numbers):
            raise DataError(f'{place} lists a frame twice.')
        listings[video] = Listing(numbers, expressions)
    return listings


def _numbers(entries: Any, place: str) -> list[int]:
    """A lone number counts as a list of one, and never as its digits."""
    listed = entries if isinstance(entries, list) else [entries]
    return [whole_number(str(each).strip(), place) for each in listed]


def _frames(
    benchmark: Benchmark, video_id: str, numbers: list[int]
) -> tuple[list[str] | None, list[str]]:
    """The paths of the listed frames, if they are asked for, and their names."""
    if not benchmark.with_frames:
        return None, [f'{number:05}' for number in numbers]
    paths = listed_images(benchmark.locate(f'{benchmark.split}/JPEGImages/{video_id}'), numbers)
    return paths, stems(paths)


class RefYouTubeVOS(Benchmark):
    """Masks are label maps. Or each expression has a folder of its own masks."""

    FOLDERS = ('ref-youtube-vos', 'refer_youtube_vos')
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {
        'valid': Counts(VALID_VIDEOS, 834),
        'train': Counts(3471, 12913),
        'test': Counts(305, 1262),
    }
    SUBMISSION_FOLDER = 'Annotations'

    def read_index(self) -> list[str]:
        usual = f'meta_expressions/{self.split}/meta_expressions.json'
        # The download of the validation masks has its own list, which names their folders.
        path = self.optional(f'{self.split}/meta_expressions_challenge.json') or self.locate(usual)
        self.listings = read_meta_expressions(path)
        if self.split != 'valid' or len(self.listings) <= VALID_VIDEOS:
            return list(self.listings)
        # The published validation file also lists the test videos.
        if test_file := self.optional('meta_expressions/test/meta_expressions.json'):
            kept = self.listings.keys() - read_meta_expressions(test_file).keys()
        else:
            folders = self.locate('valid/JPEGImages', 'valid/Annotations').iterdir()
            kept = {folder.name for folder in folders}
        return [video for video in self.listings if video in kept]

    def find(self, video_id: str) -> Iterator[Video]:
        numbers, expressions = self.listings[video_id]
        frames, names = _frames(self, video_id, numbers)
        folder = f'{self.split}/Annotations/{video_id}'
        masks: MaskSource | None = None
        if self.with_masks and self._has_masks_by_expression:
            tracks = [listed_images(self.locate(f'{folder}/{e.id}'), numbers) for e in expressions]
            expressions, masks = _objects_of(expressions, tracks)
        elif self.with_masks and self._has_label_maps and any(e.object_ids for e in expressions):
            masks = LabelMaps(listed_images(self.locate(folder), numbers))
        video = whole_video(video_id, frames, names, expressions, masks)
        # The originals' training passes over such objects.
        yield replace(video, objects_may_be_absent=self.split == 'train')

    @cached_property
    def _has_masks_by_expression(self) -> bool:
        """YouTube-VOS' own first-frame masks can lie in the same place, but are not in folders."""
        folder = self.root / self.split / 'Annotations' / self.video_ids[0]
        expressions = self.listings[self.video_ids[0]].expressions
        return any((folder / each.id).is_dir() for each in expressions)

    @cached_property
    def _has_label_maps(self) -> bool:
        return self.split == 'train' or self.optional(f'{self.split}/Annotations') is not None


def _objects_of(
    expressions: list[Expression], tracks: list[list[str]]
) -> tuple[list[Expression], BinaryMaps]:
    """Each expression's masks are an object. Those with one id and equal files are one object."""

    def alike(first: int, second: int) -> bool:
        if expressions[first].object_ids != expressions[second].object_ids:
            return False
        files = zip(tracks[first], tracks[second], strict=True)
        return bool(expressions[first].object_ids) and all(
            filecmp.cmp(*pair, shallow=False) for pair in files
        )

    owners = [next((j for j in range(i) if alike(j, i)), i) for i in range(len(expressions))]
    numbered = [each._replace(object_ids=(owners[i] + 1,)) for i, each in enumerate(expressions)]
    return numbered, BinaryMaps({owner + 1: tracks[owner] for owner in owners})


class MeViS(Benchmark):
    """An expression refers to any number of objects, whose masks are RLEs in one file."""

    FOLDERS = ('mevis', 'MeViS')
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {
        'valid_u': Counts(50, 793),
        'valid': Counts(140, 2236),
        'train': Counts(1662, 23051),
    }

    def read_index(self) -> list[str]:
        path = self.locate(*(f'{self.split}/{name}' for name in MEVIS_LISTS))
        mask_files = ['mask_dict.json']
        if path.name != MEVIS_LISTS[0]:
            mask_files.insert(0, 'mask_dict_v2.json')
            self.caveats.append('second release')
            self.published = Counts(None, None)  # only the sum over all its splits is known
        self.listings = read_meta_expressions(path, ids_key='anno_id')
        labelled = any(e.object_ids for each in self.listings.values() for e in each.expressions)
        self.outlines = None
        if labelled and self.with_masks:
            paths = [f'{self.split}/{name}' for name in mask_files]
            # The validation masks are not public, whatever ids their list holds.
            if mask_file := (self.optional if self.split == 'valid' else self.locate)(*paths):
                self.mask_file, self.outlines = mask_file, read_json(mask_file)
        return list(self.listings)

    def find(self, video_id: str) -> Iterator[Video]:
        numbers, expressions = self.listings[video_id]
        frames, names = _frames(self, video_id, numbers)
        masks = None
        if self.outlines is not None:
            ids = sorted({id_ for each in expressions for id_ in each.object_ids})
            with expecting(self.mask_file, f'the masks of the objects {ids} of video {video_id}'):
                tracks = {id_: list(self.outlines[str(id_)]) for id_ in ids}
                size = image_size(frames[0]) if frames else self._size(video_id, tracks)
            if wrong := [id_ for id_ in ids if len(tracks[id_]) != len(numbers)]:
                raise DataError(
                    f'{self.mask_file} has {len(tracks[wrong[0]])} masks of object {wrong[0]}, but '
                    f'video {video_id} lists {len(numbers)} frames.'
                )
            masks = Outlines(tracks, size, str(self.mask_file))
        yield whole_video(video_id, frames, names, expressions, masks)

    def _size(self, video_id: str, tracks: Mapping[int, list[Any]]) -> Size:
        """The size of the video's masks. Only if it has none at all is a frame needed."""
        if rle := next((each for track in tracks.values() for each in track if each), None):
            return image_size_in(rle['size'], self.mask_file)
        folder = self.locate(f'{self.split}/JPEGImages/{video_id}')
        return image_size(listed_images(folder, self.listings[video_id].frame_numbers[:1])[0])
