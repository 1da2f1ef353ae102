"""Cropping a clip, and giving up on one that no longer shows its object."""

from dataclasses import replace

import numpy as np

from rvos_mm.datasets.clip import Clip, visibility
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class CropClip:
    """Cut all frames to one random box, whose height and width are drawn independently."""

    def __init__(self, min_side: int, max_side: int) -> None:
        self.min_side = min_side
        self.max_side = max_side

    def __call__(self, clip: Clip) -> Clip:
        rows, columns = map(self._draw_span, clip.frames.shape[1:3])
        masks = clip.masks[..., rows, columns]
        return replace(
            clip,
            frames=clip.frames[:, rows, columns],
            masks=masks,
            visible=visibility(masks),
            void_masks=None if clip.void_masks is None else clip.void_masks[:, rows, columns],
        )

    def _draw_span(self, side: int) -> slice:
        length = np.random.randint(min(side, self.min_side), min(side, self.max_side) + 1)
        start = np.random.randint(side - length + 1)
        return slice(start, start + length)


@TRANSFORMS.register_module()
class RequireVisibleObject:
    """Return None, so that the dataset draws another item, if no referred object is ever seen."""

    def __call__(self, clip: Clip) -> Clip | None:
        meant = {id_ for expression in clip.expressions for id_ in expression.object_ids}
        seen = clip.visible[[id_ in meant for id_ in clip.object_ids]].any()
        return clip if seen or not meant else None
