"""Ref-YouTube-VOS (Seo et al., ECCV 2020), read from its frames, masks and expression files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rvos_mm.errors import DataError
from rvos_mm.registry import DATASETS
from rvos_mm.structures import Expression

from .base import Item
from .frame_folders import FrameFolderDataset, numbered_images
from .text_files import expecting, read_json


@DATASETS.register_module()
class RefYouTubeVOSDataset(FrameFolderDataset):
    """The split 'train', 'valid' or 'test'. One whose expressions name no objects has no masks."""

    def list_videos(self) -> Iterator[Item]:
        path, videos = self._read_split(self.split)
        if self.split == 'valid':
            videos = self._without_test_videos(videos)
        for video in self.select_videos(list(videos)):
            with expecting(f'{path}, video {video},', 'frames and expressions'):
                numbers = sorted(map(int, videos[video]['frames']))
                expressions = [_expression(*each) for each in videos[video]['expressions'].items()]
            if empty := [each.id for each in expressions if not each.text.strip()]:
                raise DataError(f'{path}: the expression {empty[0]} of video {video} is empty.')
            frames = self._listed_images(f'JPEGImages/{video}', numbers)
            masks: list[Any] = [None] * len(frames)
            if self.num_frames or any(each.object_ids for each in expressions):
                masks = self._listed_images(f'Annotations/{video}', numbers)
            files = list(zip(frames, masks, strict=True))
            yield dict(video_id=video, files=files, expressions=expressions)

    def _read_split(self, split: str) -> tuple[Path, dict[str, Any]]:
        path = self.locate(f'meta_expressions/{split}/meta_expressions.json')
        with expecting(path, 'an entry "videos"'):
            return path, dict(read_json(path)['videos'])

    def _without_test_videos(self, videos: dict[str, Any]) -> dict[str, Any]:
        """The published validation file also lists the 305 test videos."""
        if Path(self.data_root, 'meta_expressions/test/meta_expressions.json').exists():
            kept = videos.keys() - self._read_split('test')[1].keys()
        else:
            kept = {folder.name for folder in self.locate('valid/JPEGImages').iterdir()}
        return {name: video for name, video in videos.items() if name in kept}

    def _listed_images(self, folder: str, numbers: list[int]) -> list[str]:
        images = numbered_images(path := self.locate(f'{self.split}/{folder}'))
        if missing := [number for number in numbers if number not in images]:
            raise DataError(f'The frame {missing[0]:05} is listed, but is missing from {path}.')
        return [images[number] for number in numbers]


def _expression(id_: str, entry: dict[str, Any]) -> Expression:
    return Expression(id_, entry['exp'], (int(entry['obj_id']),) if 'obj_id' in entry else ())
