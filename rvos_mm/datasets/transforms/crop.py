"""Cropping a clip, and giving up on one that no longer shows its object."""

import numpy as np
from mmcv.transforms import BaseTransform

from rvos_mm.datasets.clip import Results, visibility
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class CropClip(BaseTransform):
    """Cut all frames to one random box, whose height and width are drawn independently."""

    def __init__(self, min_side: int, max_side: int) -> None:
        self.min_side = min_side
        self.max_side = max_side

    def transform(self, results: Results) -> Results:
        rows, columns = map(self._draw_span, results['img_shape'])
        images = [image[rows, columns] for image in results['imgs']]
        masks = results['gt_masks'][..., rows, columns]
        return results | dict(
            imgs=images, img_shape=images[0].shape[:2], gt_masks=masks, visible=visibility(masks)
        )

    def _draw_span(self, side: int) -> slice:
        length = np.random.randint(min(side, self.min_side), min(side, self.max_side) + 1)
        start = np.random.randint(side - length + 1)
        return slice(start, start + length)


@TRANSFORMS.register_module()
class RequireVisibleObject(BaseTransform):
    """Return None, so that the dataset draws another item, if no referred object is ever seen."""

    def transform(self, results: Results) -> Results | None:
        meant = {id_ for expression in results['expressions'] for id_ in expression.object_ids}
        seen = results['visible'][[id_ in meant for id_ in results['gt_instances_ids']]].any()
        return results if seen or not meant else None
