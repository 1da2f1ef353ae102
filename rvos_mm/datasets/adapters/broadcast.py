"""What mmcv's TransformBroadcaster means for a clip: its transforms run on each frame."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import TransformBroadcaster
from mmcv.transforms.utils import cache_random_params

from rvos_mm.datasets.clip import Results
from rvos_mm.errors import ConfigError

from .guards import as_masks, check_one_size, consistent_clip, frame_fields

_USUAL_SOURCES = {
    'img': ('imgs', 'img'),
    'img_shape': ('img_shape',),
    'gt_masks': ('gt_masks',),
    'gt_seg_map': ('gt_masks', 'gt_seg_map'),
}


class EachFrame:
    """Splits a clip into mmdet's dicts of single images, transforms them, and joins them again.

    Unlike mmcv's class it needs no mapping, so that no mapping can leave the masks behind, and
    it copes with frames that have no masks.

    Args:
        transform: Takes a frame's ``img`` in BGR order and its ``gt_masks`` as ``BitmapMasks``.
        share_random_params: Whether all frames get the same random draws.
        name: For errors.
    """

    def __init__(
        self, transform: Callable[[Results], Any], share_random_params: bool, name: str
    ) -> None:
        self.transform = transform
        self.share_random_params = share_random_params
        self.name = name

    def __call__(self, results: Results) -> Results | None:
        sharing = cache_random_params if self.share_random_params else nullcontext
        with sharing(self.transform):
            frames = [self.transform(_frame(results, t)) for t in range(len(results['imgs']))]
        if any(frame is None for frame in frames):
            return None
        images = [cv2.cvtColor(frame['img'], cv2.COLOR_BGR2RGB) for frame in frames]
        check_one_size(images, self.name)
        masks = np.stack([as_masks(frames[t]['gt_masks']) for t in results['key_frames']], axis=1)
        changes = dict(imgs=images, gt_masks=masks, expressions=frames[0]['expressions'])
        return consistent_clip(results | changes, results['gt_masks'], self.name)


def _frame(results: Results, position: int) -> Results:
    image = cv2.cvtColor(results['imgs'][position], cv2.COLOR_RGB2BGR)
    if position in results['key_frames']:
        masks = results['gt_masks'][:, results['key_frames'].index(position)]
    else:
        masks = np.zeros((len(results['gt_masks']), *image.shape[:2]), dtype=bool)
    return dict(
        frame_fields(image, masks),
        ori_shape=results['ori_shape'],
        video_id=results['video_id'],
        expressions=list(results['expressions']),
    )


def check_mapping(broadcaster: TransformBroadcaster) -> None:
    """Refuse a mapping that asks for something else than :class:`EachFrame` does."""
    for mapping in (broadcaster.mapping, broadcaster.remapping):
        for inner, outer in (mapping or {}).items():
            if outer not in _USUAL_SOURCES.get(inner, ()):
                raise ConfigError(
                    f'TransformBroadcaster cannot map {inner!r} to {outer!r}. Remove its mapping '
                    "and remapping: its transforms always get each frame as 'img', with its "
                    "'gt_masks'."
                )
