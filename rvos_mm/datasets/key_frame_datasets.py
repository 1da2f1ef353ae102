"""Datasets whose items are one annotated frame and the frames round it."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

import numpy as np

from rvos_mm.errors import DataError, check_choice
from rvos_mm.readers import Video, a2d, jhmdb, refcoco
from rvos_mm.registry import DATASETS

from .base import Item, ReferringDataset
from .frame_sampling import frames_around

Sampling = Literal['window', 'first-occurrence', 'random-window', 'anchor']


class KeyFrameDataset(ReferringDataset):
    """Frames repeat beyond the ends of the video.

    Args:
        num_frames: T.
        sampling: A 'window' with the key frame at T // 2, as in MTTR; the same with it at
            its 'first-occurrence', as ReferFormer tests; a 'random-window', which has it anywhere,
            as whole videos do; or a random clip round it as an 'anchor'.
        **kwargs: See :class:`ReferringDataset`.
    """

    def __init__(
        self,
        num_frames: int = 1,
        sampling: Sampling = 'window',
        **kwargs: Any,
    ) -> None:
        check_choice('sampling', sampling, get_args(Sampling))
        self.num_frames = num_frames
        self.sampling = sampling
        super().__init__(**kwargs)

    def list_clips(self, video: Video) -> Iterator[Item]:
        yield dict(expressions=video.expressions)

    def choose_frames(self, video: Video, item: Item) -> tuple[list[int], dict[int, int]]:
        assert video.frames is not None
        (key,), length = video.key_frames, len(video.frames)
        if not 0 <= key < length:
            raise DataError(
                f'{video.frames} has only {length} frames, but its frame {key + 1} is annotated.'
            )
        if self.sampling == 'anchor':
            positions = frames_around(key, length, self.num_frames)
            return positions, {positions.index(key): 0}
        is_random = self.sampling == 'random-window'
        place = np.random.randint(self.num_frames) if is_random else self.num_frames // 2
        positions = [min(max(key - place + i, 0), length - 1) for i in range(self.num_frames)]
        if self.sampling == 'first-occurrence':
            place = positions.index(key)
        return positions, {place: 0}


@DATASETS.register_module()
class A2DSentencesDataset(KeyFrameDataset):
    BENCHMARK = a2d.A2DSentences


@DATASETS.register_module()
class A2DreDataset(KeyFrameDataset):
    BENCHMARK = a2d.A2Dre


@DATASETS.register_module()
class JHMDBSentencesDataset(KeyFrameDataset):
    BENCHMARK = jhmdb.JHMDBSentences


@DATASETS.register_module()
class RefCOCODataset(KeyFrameDataset):
    BENCHMARK = refcoco.RefCOCO


@DATASETS.register_module()
class RefCOCOPlusDataset(KeyFrameDataset):
    BENCHMARK = refcoco.RefCOCOPlus


@DATASETS.register_module()
class RefCOCOgDataset(KeyFrameDataset):
    BENCHMARK = refcoco.RefCOCOg
