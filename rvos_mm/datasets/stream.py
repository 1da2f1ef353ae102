"""A test item, whose frames are read as the model needs them and whose truth stays in its files."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rvos_mm.annotated_video import Video
from rvos_mm.errors import ConfigError

from .clip import Clip
from .pipeline import ClipPipeline

# A loader's worker prepares this many frames of an item, and a thread reads as many ahead. That is
# all of most benchmarks' clips, and a window of a longer video.
FRAMES_AHEAD = 40


@dataclass(frozen=True)
class FrameStream:
    """Iterates over a long video's frames (3, height, width), as they leave the ``pipeline``.

    Attributes:
        head: The first frames, which are ready.
        rest: The positions in the ``video`` of the others, which are not read yet.
    """

    head: Tensor
    rest: Sequence[int]
    video: Video
    pipeline: ClipPipeline

    def __len__(self) -> int:
        return len(self.head) + len(self.rest)

    def __iter__(self) -> Iterator[Tensor]:
        frames = (item['inputs'][0] for item in _transformed(self.video, self.rest, self.pipeline))
        ready = list(self.head)
        with ThreadPoolExecutor(1) as reader:  # so that a GPU does not wait for the decoding
            while ready:
                following = reader.submit(lambda: list(islice(frames, FRAMES_AHEAD)))
                yield from ready
                ready = following.result()


def read_test_item(
    video: Video, positions: Sequence[int], key_places: Sequence[int], pipeline: ClipPipeline
) -> dict[str, Any]:
    """The ``inputs``, a clip (T, 3, height, width) or a :class:`FrameStream`, and ``data_samples``.

    Args:
        video: With just the item's key frames and expressions.
        positions: The T frames of the video that the model sees.
        key_places: Where the key frames are among those.
    """
    items = list(_transformed(video, positions[:FRAMES_AHEAD], pipeline))
    head, rest = torch.cat([item['inputs'] for item in items]), positions[FRAMES_AHEAD:]
    sample = items[0]['data_samples']
    del sample.gt_instances
    sample.video = video
    sample.set_metainfo(dict(key_frames=list(key_places), frame_names=list(video.frame_names)))
    inputs = FrameStream(head, rest, video, pipeline) if rest else head
    return dict(inputs=inputs, data_samples=sample)


def _transformed(
    video: Video, positions: Sequence[int], pipeline: ClipPipeline
) -> Iterator[dict[str, Any]]:
    """One frame at a time, so that no window is ever held at the video's own size."""
    assert video.frames is not None
    for name, pixels, _ in video.frames.select(positions):
        size = pixels.shape[:2]
        clip = Clip(
            video_id=video.id,
            frames=pixels[None],
            key_frames=[0],
            frame_names=[name],
            expressions=list(video.expressions),
            object_ids=[],
            masks=np.zeros((0, 1, *size), dtype=bool),
            visible=np.zeros((0, 1), dtype=bool),
            ori_shape=size,
        )
        if (item := pipeline(clip)) is None:
            raise ConfigError('A test pipeline must keep every frame, but a transform dropped one.')
        yield item
