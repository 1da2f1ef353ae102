"""Colour augmentation."""

from typing import Any

import cv2
import numpy as np
from mmdet.datasets.transforms import PhotoMetricDistortion

from rvos_mm.datasets.clip import Results
from rvos_mm.registry import TRANSFORMS

PIXELS_PER_STRIP = 40_000  # whose floats stay in the processor's cache


@TRANSFORMS.register_module()
class ColorJitterClip(PhotoMetricDistortion):
    """mmdet's distortion, drawn anew for each frame, and clipped instead of wrapping round.

    Args:
        keep_hues: Neither shift hues nor swap channels, so that "the red car" stays red.
    """

    def __init__(self, keep_hues: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keep_hues = keep_hues
        self._frame_flags: list[Any] = []

    def transform(self, results: Results) -> Results:
        return results | dict(imgs=[self._distorted(image) for image in results['imgs']])

    def _random_flags(self) -> list[Any]:
        """mmdet asks for these once for each strip, and all strips of a frame must agree."""
        return self._frame_flags

    def _distorted(self, image: np.ndarray) -> np.ndarray:
        *switches, hue, swap, delta, alpha, saturation, angle, order = super()._random_flags()
        if self.keep_hues:
            hue = swap = False
        # The channels are swapped below instead, on bytes, where it is quicker.
        self._frame_flags = [*switches, hue, False, delta, alpha, saturation, angle, order]
        bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
        rows = max(1, PIXELS_PER_STRIP // bgr.shape[1])
        for top in range(0, len(bgr), rows):
            strip = bgr[top : top + rows]
            floats = super().transform({'img': strip})['img']
            _, positive = cv2.threshold(floats, 0, 0, cv2.THRESH_TOZERO)
            cv2.convertScaleAbs(positive, dst=strip)  # rounds, and clips at 255
        channels = cv2.split(bgr)
        return cv2.merge([channels[index] for index in (order if swap else range(3))[::-1]])
