"""The end of every pipeline."""

from collections.abc import Sequence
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
    """Split a clip into ``inputs``, (T, 3, height, width) uint8, and its ``data_samples``.

    Args:
        meta_keys: Further keys to keep in the sample's metainfo, where a clip has them.
    """

    def __init__(self, meta_keys: Sequence[str] = ()) -> None:
        self.meta_keys = *META_KEYS, *meta_keys

    def transform(self, results: Results) -> dict[str, Any]:
        sample = RVOSDataSample(
            metainfo={key: results[key] for key in self.meta_keys if key in results},
            gt_instances=InstanceData(
                ids=results['gt_instances_ids'],
                masks=_tensor(results['gt_masks']),
                visible=_tensor(results['visible']),
            ),
        )
        # Only a view: the preprocessor reorders the pixels, on the device.
        inputs = _tensor(np.stack(results['imgs'])).permute(0, 3, 1, 2)
        return dict(inputs=inputs, data_samples=sample)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.require(array, requirements=['C', 'W']))
