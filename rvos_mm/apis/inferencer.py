"""From a user's video and sentences to masks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import torch
from mmengine.config import Config

from rvos_mm.annotated_video import Video
from rvos_mm.checkpoints import DEFAULT_WEIGHTS
from rvos_mm.datasets import ClipPipeline
from rvos_mm.datasets.stream import read_test_item
from rvos_mm.errors import ConfigError, DataError
from rvos_mm.expressions import Expression, expression_groups
from rvos_mm.masks.tracks import Segmentation
from rvos_mm.prediction import VideoPredictor, best_segmentation
from rvos_mm.video import VideoLike, open_footage

from .model import File, init_model
from .progress import progress_bar

MAX_TEXTS = 64
SIZES = range(32, 2161)
WINDOW = 40  # it holds a Ref-YouTube-VOS video whole, and Video Swin's 8 frames divide it
LOOKAHEAD = 256
SHORTEST_WINDOW = 8  # enough to see motion; any more frames would be computed twice for little
REFINER = dict(type='SAM2Refiner')

Text = str | Sequence[str]


class RVOSInferencer:
    """Segments videos of any length, with the transforms and the predictor that testing uses.

    Args:
        config, checkpoint, device, cfg_options: See :func:`init_model`. Without a checkpoint, the
            default released model is fetched. A ``config`` that names a window keeps its
            protocol. Otherwise windows are chosen so that memory is bounded.
        refine: Whether SAM 2 refines the masks.
        size: The short side, in pixels, at which the model sees the frames. By default it is the
            recipe's. The masks always have the video's own size.
        precision: 'float32', 'bfloat16' or 'float16'. By default it is the config's.
    """

    def __init__(
        self,
        config: File | Config | None = None,
        checkpoint: File | None = None,
        device: str | torch.device | None = None,
        cfg_options: Mapping[str, Any] | None = None,
        refine: bool = False,
        size: int | None = None,
        precision: str | None = None,
    ) -> None:
        if size is not None and size not in SIZES:
            raise ConfigError(f'The size must be {SIZES[0]} to {SIZES[-1]} pixels, not {size!r}.')
        self.checkpoint = DEFAULT_WEIGHTS if checkpoint is None else checkpoint
        self.model = model = init_model(config, self.checkpoint, device, cfg_options)

        # The models train on lower-case text, and only two benchmarks' protocols keep the case.
        options = replace(model.test_cfg, all_queries=False, text_as_written=False)
        if config is None or options.window is None:
            lookahead = LOOKAHEAD if options.lookahead is None else options.lookahead
            options = replace(options, window=options.window or WINDOW, lookahead=lookahead)
            shortest = min(options.shortest_window, SHORTEST_WINDOW)
            options = replace(options, fill_last_window=shortest)
        if config is None:  # or each mask would depend on the other sentences
            options = replace(options, exclusive=False)
        options = replace(options, **{**_test_cfg_in(cfg_options), 'all_queries': False})
        if refine and REFINER['type'] not in [step['type'] for step in options.postprocessors]:
            options = replace(options, postprocess=[*options.postprocessors, REFINER])
        model.predictor = VideoPredictor(replace(options, precision=precision or options.precision))

        steps = (model.cfg.get('test_dataloader') or {}).get('dataset', {}).get('pipeline')
        if not steps:
            raise ConfigError(
                'The config needs a test_dataloader.dataset.pipeline to resize the frames.'
            )
        self._steps = [dict(step) for step in steps] if size is None else _at_size(steps, size)
        self._pipeline = ClipPipeline(self._steps, test_mode=True)

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the masks, as plain data."""
        return dict(
            checkpoint=str(self.checkpoint),
            model=type(self.model).__name__,
            recipe=self.model.recipe,
            pipeline=self._steps,
            test_cfg=asdict(self.model.test_cfg),
        )

    @torch.inference_mode()
    def __call__(
        self,
        video: VideoLike,
        texts: Sequence[Text],
        progress: bool = False,
        min_score: float | None = None,
    ) -> list[Segmentation]:
        """Return one result for each text.

        Args:
            video: A video file or an open binary file, a folder of frames, an image, or a
                (T, H, W, 3) RGB uint8 array.
            texts: For each object a sentence, or a list of several.
            progress: Whether to show a bar.
            min_score: Leave a frame's mask empty where its score is below this.
        """
        texts = [texts] if isinstance(texts, str) else list(texts)
        groups = [[text] if isinstance(text, str) else text for text in texts]
        expressions = _expressions(groups)
        if min_score is not None and not 0 <= min_score <= 1:
            raise ConfigError(f'The lowest score must be between 0 and 1, not {min_score}.')
        footage = open_footage(video)
        every = range(len(footage))
        unlabelled = Video(footage.name, footage, every, [], expressions, masks=None)
        item = read_test_item(unlabelled, every, every, self._pipeline)
        sample = item['data_samples']

        model, device = self.model, self.model.data_preprocessor.device
        batch = model.data_preprocessor(dict(inputs=[item['inputs']], data_samples=[sample]))
        bar = progress_bar(model, groups, len(every), sample.img_shape) if progress else None
        model.predictor(model, batch['inputs'][0], sample, device, bar)
        results = [
            replace(
                best_segmentation(sample, members), text=text if isinstance(text, str) else [*text]
            )
            for text, members in zip(texts, expression_groups(expressions), strict=True)
        ]
        return results if min_score is None else [each.above(min_score) for each in results]


def _test_cfg_in(cfg_options: Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings of ``model.test_cfg`` that the user gave, which win over our defaults."""
    given = Config()
    given.merge_from_dict(dict(cfg_options or {}))
    return given.to_dict().get('model', {}).get('test_cfg') or {}


def _at_size(steps: Sequence[Mapping[str, Any]], short_side: int) -> list[dict[str, Any]]:
    """A pipeline with our own resizing in place of the recipe's."""
    *others, pack = (dict(step) for step in steps if not step['type'].endswith('ResizeClip'))
    return [*others, dict(type='ResizeClip', short_side=short_side), pack]


def _expressions(groups: Sequence[Sequence[str]]) -> list[Expression]:
    for number, group in enumerate(groups, start=1):
        is_list = isinstance(group, Sequence) and len(group) > 0
        if not (is_list and all(isinstance(text, str) and text.strip() for text in group)):
            raise DataError(f'Text {number} is empty, or is not made of sentences: {group!r}.')
    members = [(number, text) for number, group in enumerate(groups) for text in group]
    if not 0 < len(members) <= MAX_TEXTS:
        raise DataError(f'Give 1 to {MAX_TEXTS} sentences at a time, not {len(members)}.')
    return [Expression(str(i), text, group=number) for i, (number, text) in enumerate(members)]
