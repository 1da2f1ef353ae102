"""Colour augmentation."""

from dataclasses import replace
from typing import Any

import numpy as np
from mmdet.datasets.transforms import PhotoMetricDistortion

from rvos_mm.datasets.clip import Clip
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

    def __call__(self, clip: Clip) -> Clip:
        bgr = np.stack([self.transform({'img': frame[..., ::-1]})['img'] for frame in clip.frames])
        return replace(clip, frames=bgr[..., ::-1].clip(0, 255).round().astype(np.uint8))
