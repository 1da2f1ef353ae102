"""The Runner's visualizer."""

from pathlib import Path
from typing import Any

import numpy as np
from mmengine.visualization import Visualizer

from rvos_mm.registry import VISUALIZERS
from rvos_mm.structures import RVOSDataSample

from .drawing import save_picture, tile
from .panels import draw_sample


@VISUALIZERS.register_module()
class RVOSVisualizer(Visualizer):
    """Draws a row of ``columns`` frames for each expression, for a file or for TensorBoard.

    Args:
        **kwargs: See mmengine's ``Visualizer``.
    """

    def __init__(self, name: str = 'visualizer', columns: int = 4, **kwargs: Any) -> None:
        super().__init__(name, **kwargs)
        self.columns = columns

    def add_datasample(
        self,
        name: str,
        data_sample: RVOSDataSample,
        step: int = 0,
        out_file: Path | None = None,
    ) -> None:
        """Draw a test sample's predictions into ``out_file``, or else for the backends."""
        panels = draw_sample(data_sample, self.columns)
        num_keys = len(data_sample.key_frames)
        sheet = tile(panels, self.columns if num_keys == 1 else min(self.columns, num_keys))
        if out_file is None:
            self.add_image(name, np.asarray(sheet), step)
        else:
            save_picture(sheet, out_file)
