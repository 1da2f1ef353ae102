"""Mirroring a clip, and its sentences with it."""

import re
from dataclasses import replace

import cv2
import numpy as np

from rvos_mm.datasets.clip import Clip
from rvos_mm.registry import TRANSFORMS

_DIRECTION = re.compile(r'\b(left|right)(?=(?:most|side|wards?)?\b)', re.IGNORECASE)


def swap_directions(text: str) -> str:
    """Exchange "left" and "right", also in "leftmost", but not in "bright" or "upright"."""
    return _DIRECTION.sub(lambda word: 'right' if word[0].lower() == 'left' else 'left', text)


@TRANSFORMS.register_module()
class FlipClip:
    """Flip all frames and masks horizontally with probability ``prob``."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def __call__(self, clip: Clip) -> Clip:
        if np.random.rand() >= self.prob:
            return clip
        return replace(
            clip,
            frames=np.stack([cv2.flip(frame, 1) for frame in clip.frames]),
            masks=clip.masks[..., ::-1],
            void_masks=None if clip.void_masks is None else clip.void_masks[..., ::-1],
            expressions=[
                each._replace(text=swap_directions(each.text)) for each in clip.expressions
            ],
        )
