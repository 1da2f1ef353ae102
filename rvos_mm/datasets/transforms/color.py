"""Colour augmentation."""

from typing import Any

import cv2
import numpy as np
from mmdet.datasets.transforms import PhotoMetricDistortion

from rvos_mm.datasets.clip import Results
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class ColorJitterClip(PhotoMetricDistortion):
    """mmdet's distortion, drawn anew for each frame, and clipped instead of wrapping round.

    Args:
        keep_hues: Neither shift hues nor swap channels, so that "the red car" stays red.
    """

    def __init__(self, keep_hues: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keep_hues = keep_hues

    def _random_flags(self) -> list[Any]:
        flags = list(super()._random_flags())
        if self.keep_hues:
            flags[4:6] = False, False
        return flags

    def transform(self, results: Results) -> Results:
        return results | dict(imgs=[self._distorted(image) for image in results['imgs']])

    def _distorted(self, frame: np.ndarray) -> np.ndarray:
        floats = super().transform({'img': cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)})['img']
        rounded_and_clipped = cv2.convertScaleAbs(np.maximum(floats, 0))
        return cv2.cvtColor(rounded_and_clipped, cv2.COLOR_BGR2RGB)
