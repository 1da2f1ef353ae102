"""The end of every pipeline."""

from typing import Any

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import InstanceData

from rvos_mm.datasets.clip import Results
from rvos_mm.registry import TRANSFORMS
from rvos_mm.structures import RVOSDataSample

META_KEYS = 'video_id', 'key_frames', 'frame_names', 'expressions', 'ori_shape', 'img_shape'


@TRANSFORMS.register_module()
class PackClip(BaseTransform):
    """Split a clip into ``inputs``, (T, 3, height, width) uint8, and its ``data_samples``."""

    def transform(self, results: Results) -> dict[str, Any]:
        notes = dict(results['notes'])
        video = notes.pop('video', None)
        void_masks = notes.pop('void_masks', None)
        sample = RVOSDataSample(
            metainfo={key: results[key] for key in META_KEYS} | notes,
            gt_instances=InstanceData(
                ids=results['gt_instances_ids'],
                masks=_tensor(results['gt_masks']),
                visible=_tensor(results['visible']),
            ),
        )
        if video is not None:
            sample.video = video  # not as metainfo, which mmengine would copy with its masks
        if void_masks is not None:
            sample.void_masks = _tensor(void_masks)
        # Only a view: the preprocessor reorders the pixels, on the device.
        inputs = _tensor(np.stack(results['imgs'])).permute(0, 3, 1, 2)
        return dict(inputs=inputs, data_samples=sample)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.require(array, requirements=['C', 'W']))
