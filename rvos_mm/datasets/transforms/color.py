"""The colour augmentation of FTEA's authors."""

from dataclasses import replace

import numpy as np

from rvos_mm.datasets.clip import Clip
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class ColorJitterClip:
    """Change each frame's brightness, saturation and contrast, each with probability ``prob``.

    The authors also shift hues and swap channels. That is left out, because "the red car" would
    no longer be red.
    """

    def __init__(
        self,
        brightness: float = 32,
        saturation: tuple[float, float] = (0.5, 1.5),
        contrast: tuple[float, float] = (0.5, 1.5),
        prob: float = 0.5,
    ) -> None:
        self.brightness = brightness
        self.saturation = saturation
        self.contrast = contrast
        self.prob = prob

    def __call__(self, clip: Clip) -> Clip:
        return replace(clip, frames=np.stack([self._jitter(frame) for frame in clip.frames]))

    def _jitter(self, frame: np.ndarray) -> np.ndarray:
        pixels = frame.astype(np.float32)
        if np.random.rand() < self.prob:
            pixels += np.random.uniform(-self.brightness, self.brightness)
        if np.random.rand() < self.prob:
            # Scaling the distance to the largest channel scales HSV's S, and keeps H and V.
            value = pixels.max(axis=-1, keepdims=True)
            pixels = value - np.random.uniform(*self.saturation) * (value - pixels)
        if np.random.rand() < self.prob:
            pixels *= np.random.uniform(*self.contrast)
        return pixels.clip(0, 255).round().astype(np.uint8)
