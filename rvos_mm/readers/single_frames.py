"""Benchmarks that score single frames, and MTTR's COCO-format file of their true masks."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from rvos_mm.errors import DataError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import Outlines
from rvos_mm.video import Footage

from .base import Benchmark, Video
from .text_files import expecting, image_size_in, read_json

SINGLE_FRAME_PROTOCOLS = ('all-queries', 'best-query')
_IMAGE_ID = re.compile(r'v_(.*)_f_(\d+)(?:_i_(.+))?')  # a video's own name may hold _f_


def image_id(video_id: str, frame_name: str, expression_id: str) -> str:
    return f'v_{video_id}_f_{frame_name}_i_{expression_id}'


def parse_image_id(name: object) -> tuple[str, int, str]:
    """The video, frame number and expression id. JHMDB leaves out its only expression, '0'."""
    if not (match := _IMAGE_ID.fullmatch(str(name))):
        raise ValueError(f'the image id {name!r} is not like v_VIDEO_f_FRAME_i_EXPRESSION')
    return match[1], int(match[2]), match[3] or '0'


class SingleFrameBenchmark(Benchmark):
    """Scoring needs only ``COCO_TRUTH`` in the dataset's folder, if the rest is absent."""

    PROTOCOLS = SINGLE_FRAME_PROTOCOLS
    MASK_FOLDERS: ClassVar[tuple[str, ...]]
    COCO_TRUTH: ClassVar[str]

    expressions: dict[str, list[Expression]]

    @abstractmethod
    def find_frames(self, video_id: str) -> Footage:
        """All frames of a video."""

    @abstractmethod
    def find_annotated(self, video_id: str) -> Iterator[Video]:
        """Each annotated frame, from the dataset's own masks."""

    def find(self, video_id: str) -> Iterator[Video]:
        in_coco_format = self._may_use_coco_truth and not self.optional(*self.MASK_FOLDERS)
        for video in (self._find_in_coco_truth if in_coco_format else self.find_annotated)(
            video_id
        ):
            yield video if self.with_masks else replace(video, masks=None)

    def index_without_sentences(self, *sentence_files: str) -> list[str] | None:
        """The test videos by ``COCO_TRUTH``, where it has to stand in for these files."""
        if self.split != 'test' or not self._may_use_coco_truth or self.optional(*sentence_files):
            return None
        self.has_sentences = False
        self.expressions = {
            video: [
                Expression(str(id_), f'object {id_}', (id_,))
                for id_ in sorted({id_ for rles in frames.values() for id_ in rles})
            ]
            for video, frames in self._coco_truth.items()
        }
        return list(self.expressions)

    @property
    def _may_use_coco_truth(self) -> bool:
        return not self.needs_sentences and self.optional(self.COCO_TRUTH) is not None

    def _find_in_coco_truth(self, video_id: str) -> Iterator[Video]:
        path = self.root / self.COCO_TRUTH
        if video_id not in self._coco_truth:
            raise DataError(f'{path} has no masks of video {video_id}.')
        frames = self.find_frames(video_id) if self.with_frames else None
        for frame, rles in self._coco_truth[video_id].items():
            if shown := [each for each in self.expressions[video_id] if each.object_ids[0] in rles]:
                size = image_size_in(rles[shown[0].object_ids[0]]['size'], path)
                masks = Outlines({id_: [rle] for id_, rle in rles.items()}, size, str(path))
                yield Video(video_id, frames, [frame - 1], [str(frame)], shown, masks)

    @cached_property
    def _coco_truth(self) -> dict[str, dict[int, dict[int, Any]]]:
        """RLEs by video, frame number and object."""
        truth: dict[str, Any] = defaultdict(lambda: defaultdict(dict))
        with expecting(path := self.root / self.COCO_TRUTH, "COCO's annotations"):
            for annotation in read_json(path)['annotations']:
                video, frame, object_id = parse_image_id(annotation['image_id'])
                truth[video][frame][int(object_id)] = annotation['segmentation']
        return truth
