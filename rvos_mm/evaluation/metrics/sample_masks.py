"""Reading masks out of a data sample, which mmengine gives to metrics as a dict."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.errors import ConfigError
from rvos_mm.masks.sources import Objects
from rvos_mm.structures import Expression

Sample = dict[str, Any]


def true_objects(sample: Sample) -> Objects:
    objects = sample['gt_instances']
    if objects['masks'].shape[2:] != tuple(sample['ori_shape']):
        raise ConfigError(
            'Scores are taken at the size of the video, but the pipeline resized the true masks. '
            'Give its ResizeClip with_masks=False.'
        )
    void = sample['void_masks'].numpy() if 'void_masks' in sample else None
    return Objects(objects['ids'], objects['masks'].numpy(), void)


def true_track(sample: Sample, expression: Expression) -> np.ndarray:
    """(K, H, W) bool: the union of the objects that an expression refers to."""
    return true_objects(sample).track(expression.object_ids)


def check_has_masks(sample: Sample) -> None:
    if not sample.get('annotated', True):
        raise ConfigError(f'Video {sample["video_id"]} has no true masks, so it cannot be scored.')


def predicted_track(sample: Sample, index: int) -> np.ndarray:
    """(K, H, W) bool: the candidate with the best mean score for the ``index``-th expression."""
    predictions = sample['pred_instances']
    best = int(predictions['scores'][index].mean(dim=0).argmax())
    masks = [coco_mask.decode(candidates[best]) for candidates in predictions['masks'][index]]
    return np.array(masks, dtype=bool, order='C')
