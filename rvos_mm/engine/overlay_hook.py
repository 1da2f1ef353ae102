"""Drawing test predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image

from rvos_mm.evaluation.metrics.sample_masks import predicted_track, true_track
from rvos_mm.registry import HOOKS
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization import draw_panel, tile


def draw_sample(frames: np.ndarray, sample: RVOSDataSample, max_frames: int) -> list[Image.Image]:
    """Panels of each expression in turn, on up to ``max_frames`` evenly spread key frames.

    Args:
        frames: (T, 3, height, width) uint8, as the model was given them.
    """
    fields = sample.to_dict()
    num_keys = len(sample.key_frames)
    shown = np.linspace(0, num_keys - 1, min(max_frames, num_keys)).round().astype(int)
    panels = []
    for index, expression in enumerate(sample.expressions):
        predicted, true = predicted_track(fields, index), true_track(fields, expression)
        for key in shown:
            frame = frames[sample.key_frames[key]].transpose(1, 2, 0)
            panels.append(draw_panel(frame, predicted[key], true[key], expression.text))
    return panels


@HOOKS.register_module()
class OverlayHook(Hook):
    """Save one picture of each test item, named after its video, first frame and expression."""

    def __init__(self, out_dir: str, columns: int = 4) -> None:
        self.out_dir = Path(out_dir)
        self.columns = columns

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[RVOSDataSample]
    ) -> None:
        self.out_dir.mkdir(parents=True, exist_ok=True)
        for frames, sample in zip(data_batch['inputs'], outputs, strict=True):
            panels = draw_sample(frames.numpy(), sample, self.columns)
            name = (
                f'{Path(sample.video_id).name}_{sample.frame_names[0]}_{sample.expressions[0].id}'
            )
            tile(panels, min(self.columns, len(panels))).save(self.out_dir / f'{name}.png')
