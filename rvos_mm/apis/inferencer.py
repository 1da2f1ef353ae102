"""From a user's video and sentences to masks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import Compose
from torch import Tensor
from tqdm import tqdm

from rvos_mm.datasets import Clip
from rvos_mm.errors import CheckpointError, ConfigError, DataError
from rvos_mm.masks.tracks import MaskTrack, Segmentation
from rvos_mm.registry import TRANSFORMS, build_part
from rvos_mm.structures import Expression, RVOSDataSample, covering_windows
from rvos_mm.video import Footage, VideoLike, open_footage

from .model import File, init_model

MAX_TEXTS = 64
WINDOW = 40  # it holds a Ref-YouTube-VOS video whole, and Video Swin's 8 frames divide it
LOOKAHEAD = 256

Text = str | Sequence[str]


class RVOSInferencer:
    """Segments videos of any length, with the transforms and the code that testing uses.

    Args:
        config, checkpoint, device, cfg_options: See :func:`init_model`. A ``config`` that names a
            window keeps its protocol. Otherwise windows are chosen so that memory is bounded.
    """

    def __init__(
        self,
        config: File | Config | None = None,
        checkpoint: File | None = None,
        device: str | torch.device | None = None,
        cfg_options: Mapping[str, Any] | None = None,
    ) -> None:
        if checkpoint is None:
            raise CheckpointError('RVOSInferencer needs a checkpoint. Give checkpoint=FILE.')
        self.checkpoint = checkpoint
        self.model = model = init_model(config, checkpoint, device, cfg_options)

        options = model.test_cfg
        defaults: dict[str, Any] = {}
        if config is None or options.window is None:
            lookahead = LOOKAHEAD if options.lookahead is None else options.lookahead
            defaults = dict(window=options.window or WINDOW, lookahead=lookahead)
        if config is None:
            defaults['exclusive'] = False  # or each mask would depend on the other sentences
        given = Config()
        given.merge_from_dict(dict(cfg_options or {}))
        chosen = given.get('model', {}).get('test_cfg', {})
        model.test_cfg = replace(options, **{**defaults, **chosen, 'all_queries': False})

        self._steps = (model.cfg.get('test_dataloader') or {}).get('dataset', {}).get('pipeline')
        if not self._steps:
            raise ConfigError('The config needs a test_dataloader.dataset.pipeline to size frames.')
        self._pipeline = Compose([build_part(TRANSFORMS, step) for step in self._steps])

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the masks, as plain data."""
        return dict(
            checkpoint=str(self.checkpoint),
            model=type(self.model).__name__,
            recipe=self.model.recipe,
            pipeline=[dict(step) for step in self._steps],
            test_cfg=asdict(self.model.test_cfg),
        )

    @torch.inference_mode()
    def __call__(
        self, video: VideoLike | Footage, texts: Sequence[Text], progress: bool = False
    ) -> list[Segmentation]:
        """Return one result for each text.

        Args:
            video: A video file, a folder of frames, an image, or a (T, H, W, 3) RGB uint8 array.
            texts: For each object a sentence, or a list of several.
            progress: Whether to show a bar.
        """
        texts = [texts] if isinstance(texts, str) else list(texts)
        groups = [[text] if isinstance(text, str) else text for text in texts]
        expressions, footage = _expressions(groups), open_footage(video)
        items = (self._prepare(frame.pixels, expressions) for frame in footage)
        sample = (first := next(items))['data_samples']
        inputs = (item['inputs'] for item in chain([first], items))
        with tqdm(
            desc='Segmenting', total=footage.length, unit='frame', disable=not progress
        ) as bar:
            found = self.model.track(self._windows(inputs, sample, bar.update), sample)
        leaders = accumulate(map(len, groups[:-1]), initial=0)
        return [
            Segmentation(
                text if isinstance(text, str) else list(text),
                MaskTrack([rle for (rle,) in found.masks[row]]),
                found.scores[row, :, 0].numpy(),
            )
            for text, row in zip(texts, leaders, strict=True)
        ]

    def _prepare(self, pixels: np.ndarray, expressions: list[Expression]) -> dict[str, Any]:
        """One frame at a time, so that no window is ever held at the video's own size."""
        height, width, _ = pixels.shape
        masks, visible = np.zeros((0, 1, height, width), dtype=bool), np.zeros((0, 1), dtype=bool)
        clip = Clip('', pixels[None], [0], [''], expressions, [], masks, visible, (height, width))
        return self._pipeline(clip)

    def _windows(
        self, frames: Iterable[Tensor], sample: RVOSDataSample, count_done: Callable[[int], object]
    ) -> Iterator[tuple[Tensor, list[int]]]:
        options = self.model.test_cfg
        for window, borrowed in covering_windows(frames, options.window, options.fill_last_window):
            batch = dict(inputs=[torch.cat(window)], data_samples=[sample])
            (normalised,) = self.model.data_preprocessor(batch)['inputs']
            yield normalised, list(range(borrowed, len(window)))
            count_done(len(window) - borrowed)


def _expressions(groups: Sequence[Sequence[str]]) -> list[Expression]:
    for number, group in enumerate(groups, start=1):
        is_list = isinstance(group, Sequence) and len(group) > 0
        if not (is_list and all(isinstance(text, str) and text.strip() for text in group)):
            raise DataError(f'Text {number} is empty, or is not made of sentences: {group!r}.')
    members = [(number, text) for number, group in enumerate(groups) for text in group]
    if not 0 < len(members) <= MAX_TEXTS:
        raise DataError(f'Give 1 to {MAX_TEXTS} sentences at a time, not {len(members)}.')
    return [Expression(str(i), text, group=number) for i, (number, text) in enumerate(members)]
