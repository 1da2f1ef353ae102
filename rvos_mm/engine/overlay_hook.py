"""Drawing predictions during validation and testing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from rvos_mm.files import as_file_name
from rvos_mm.registry import HOOKS
from rvos_mm.structures import RVOSDataSample
from rvos_mm.visualization.panels import spread


@HOOKS.register_module()
class OverlayHook(Hook):
    """Hands clips and their predictions to the Runner's visualizer.

    Args:
        out_dir: Where testing saves a picture of each item. None saves none.
        num_val_items: How many items, evenly spread, each validation sends to the backends.
    """

    def __init__(self, out_dir: str | None = None, num_val_items: int = 4) -> None:
        self.out_dir = out_dir
        self.num_val_items = num_val_items

    def after_val_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[RVOSDataSample]
    ) -> None:
        if runner.rank == 0 and batch_idx in spread(len(runner.val_dataloader), self.num_val_items):
            sample = outputs[0]
            runner.visualizer.add_datasample(f'val_{item_name(sample)}', sample, runner.iter)

    def after_test_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[RVOSDataSample]
    ) -> None:
        if self.out_dir is not None:
            for sample in outputs:
                file = Path(self.out_dir, f'{item_name(sample)}.png')
                runner.visualizer.add_datasample(file.stem, sample, out_file=file)


def item_name(sample: RVOSDataSample) -> str:
    """After its video, first frame and first expression."""
    parts = sample.video_id, sample.frame_names[0], sample.expressions[0].id
    return '_'.join(as_file_name(part, length=100) for part in parts)
