"""Resizing as the originals do; mmcv rounds the size otherwise, and samples masks otherwise."""

from collections.abc import Sequence

import mmcv
import numpy as np
import torch
import torch.nn.functional as F
from mmcv.transforms import BaseTransform

from rvos_mm.datasets.clip import Results
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class ResizeClip(BaseTransform):
    """Scale the short side to ``short_side``, or less if the long one would pass ``max_long_side``.

    Args:
        short_side: A size, or several of which each clip draws one.
        max_long_side: None for no limit.
        with_masks: False leaves the masks at their size, which only a test pipeline may do.
    """

    def __init__(
        self,
        short_side: int | Sequence[int],
        max_long_side: int | None = None,
        with_masks: bool = True,
    ) -> None:
        self.short_side = short_side
        self.max_long_side = max_long_side
        self.with_masks = with_masks

    def output_shape(self, height: int, width: int) -> tuple[int, int]:
        short, long = sorted((height, width))
        new_short = int(np.random.choice(np.atleast_1d(self.short_side)))
        if self.max_long_side and new_short * long / short > self.max_long_side:
            new_short = round(self.max_long_side * short / long)
        new_long = new_short * long // short
        return (new_short, new_long) if height <= width else (new_long, new_short)

    def transform(self, results: Results) -> Results:
        shape = self.output_shape(*results['img_shape'])
        if shape == results['img_shape']:
            return results
        images = [_antialiased(image, shape) for image in results['imgs']]
        masks = results['gt_masks']
        if self.with_masks or not len(masks):
            masks = _nearest(masks, shape)
        return results | dict(imgs=images, img_shape=shape, gt_masks=masks)


def _antialiased(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Pillow's bilinear resizing, which the originals use."""
    height, width = shape
    if image.shape[:2] != (2 * height, 2 * width):
        return mmcv.imresize(image, (width, height), backend='pillow')
    # torch is six times as fast, but its coarser weights give Pillow's pixels only for a halving,
    # such as that of Ref-YouTube-VOS' 720p frames.
    batch = torch.from_numpy(np.require(image, requirements=['C', 'W']))[None].permute(0, 3, 1, 2)
    return F.interpolate(batch, shape, mode='bilinear', antialias=True)[0].permute(1, 2, 0).numpy()


def _nearest(masks: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Pick the pixels that torch would. Which they are depends on its rounding."""
    rows, columns = (
        F.interpolate(torch.arange(float(old))[None, None], new)[0, 0].long().numpy()
        for old, new in zip(masks.shape[-2:], shape, strict=True)
    )
    return masks.take(rows, axis=-2).take(columns, axis=-1)
