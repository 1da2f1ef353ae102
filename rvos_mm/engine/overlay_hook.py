"""Drawing test predictions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from rvos_mm.registry import HOOKS
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization import draw_sample, tile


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
