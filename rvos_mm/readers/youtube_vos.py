"""Ref-YouTube-VOS (Seo et al., ECCV 2020), and MeViS (Ding et al., ICCV 2023) in its likeness."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import BinaryMaps, LabelMaps, MaskSource, Outlines
from rvos_mm.video.frames import image_size, listed_images

from .base import Benchmark, Counts, Video, whole_video
from .text_files import expecting, read_json

VALID_VIDEOS = 202


class Listing(NamedTuple):
    frame_numbers: list[int]
    expressions: list[Expression]


def _object_id(entry: dict[str, Any]) -> list[Any]:
    return [entry['obj_id']] if 'obj_id' in entry else []


def read_meta_expressions(
    path: Path, object_ids: Callable[[dict[str, Any]], list[Any]] = _object_id
) -> dict[str, Listing]:
    with expecting(path, 'an entry "videos"'):
        videos = read_json(path)['videos'].items()
    listings = {}
    for video, entry in videos:
        with expecting(f'{path}, video {video},', 'frames and expressions'):
            expressions = [
                Expression(id_, each['exp'], tuple(map(int, object_ids(each))))
                for id_, each in entry['expressions'].items()
            ]
            listings[video] = Listing(sorted(map(int, entry['frames'])), expressions)
    return listings


class RefYouTubeVOS(Benchmark):
    """Masks are label maps. Expressions that name no object may have a folder of masks each."""

    FOLDERS = ('ref-youtube-vos', 'refer_youtube_vos')
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {
        'valid': Counts(VALID_VIDEOS, 834),
        'train': Counts(3471, 12913),
        'test': Counts(305, 1262),
    }
    SUBMISSION_FOLDER = 'Annotations'

    def read_index(self) -> list[str]:
        self.listings = read_meta_expressions(
            self.locate(f'meta_expressions/{self.split}/meta_expressions.json')
        )
        if self.split != 'valid' or len(self.listings) <= VALID_VIDEOS:
            return list(self.listings)
        # The published validation file also lists the test videos.
        if test_file := self.optional('meta_expressions/test/meta_expressions.json'):
            kept = self.listings.keys() - read_meta_expressions(test_file).keys()
        else:
            kept = {folder.name for folder in self.locate('valid/JPEGImages').iterdir()}
        return [video for video in self.listings if video in kept]

    def find(self, video_id: str) -> Iterator[Video]:
        numbers, expressions = self.listings[video_id]
        frames = listed_images(self.locate(f'{self.split}/JPEGImages/{video_id}'), numbers)
        folder = f'{self.split}/Annotations/{video_id}'
        masks: MaskSource | None = None
        if any(each.object_ids for each in expressions):
            masks = LabelMaps(listed_images(self.locate(folder), numbers))
        elif self._has_masks_by_expression():
            expressions = [each._replace(object_ids=(i,)) for i, each in enumerate(expressions)]
            folders = [self.locate(f'{folder}/{each.id}') for each in expressions]
            masks = BinaryMaps({i: listed_images(each, numbers) for i, each in enumerate(folders)})
        video = whole_video(video_id, frames, expressions, masks)
        # The originals' training passes over such objects.
        yield replace(video, objects_may_be_absent=self.split == 'train')

    def _has_masks_by_expression(self) -> bool:
        """YouTube-VOS' own first-frame masks can lie in the same place, but are not in folders."""
        video = self.video_ids[0]
        first = f'{self.split}/Annotations/{video}/{self.listings[video].expressions[0].id}'
        return self.optional(first) is not None


class MeViS(Benchmark):
    """An expression refers to any number of objects, whose masks are RLEs in one file."""

    FOLDERS = ('mevis', 'MeViS')
    PUBLISHED: ClassVar[Mapping[str, Counts]] = {
        'valid_u': Counts(50, 793),
        'valid': Counts(140, 2236),
        'train': Counts(1662, 23051),
    }

    def read_index(self) -> list[str]:
        path = self.locate(f'{self.split}/meta_expressions.json')
        self.listings = read_meta_expressions(path, lambda entry: entry.get('anno_id', []))
        self.mask_file = self.root / self.split / 'mask_dict.json'
        labelled = any(e.object_ids for each in self.listings.values() for e in each.expressions)
        self.outlines = read_json(self.mask_file) if labelled else None
        return list(self.listings)

    def find(self, video_id: str) -> Iterator[Video]:
        numbers, expressions = self.listings[video_id]
        frames = listed_images(self.locate(f'{self.split}/JPEGImages/{video_id}'), numbers)
        masks = None
        if self.outlines is not None:
            ids = sorted({id_ for each in expressions for id_ in each.object_ids})
            with expecting(self.mask_file, f'the masks of the objects {ids} of video {video_id}'):
                tracks = {id_: self.outlines[str(id_)] for id_ in ids}
            if wrong := [id_ for id_ in ids if len(tracks[id_]) != len(frames)]:
                raise DataError(
                    f'{self.mask_file} has {len(tracks[wrong[0]])} masks of object {wrong[0]}, but '
                    f'video {video_id} lists {len(frames)} frames.'
                )
            masks = Outlines(tracks, image_size(frames[0]), str(self.mask_file))
        yield whole_video(video_id, frames, expressions, masks)
