"""The end of every pipeline."""

from typing import Any

import numpy as np
import torch
from mmengine.structures import InstanceData

from rvos_mm.datasets.clip import Clip
from rvos_mm.registry import TRANSFORMS
from rvos_mm.structures import RVOSDataSample


@TRANSFORMS.register_module()
class PackClip:
    """Split a clip into ``inputs``, (T, 3, height, width) uint8, and its ``data_samples``."""

    def __call__(self, clip: Clip) -> dict[str, Any]:
        notes = dict(clip.notes)
        video = notes.pop('video', None)
        sample = RVOSDataSample(
            metainfo=dict(
                video_id=clip.video_id,
                key_frames=clip.key_frames,
                frame_names=clip.frame_names,
                expressions=clip.expressions,
                ori_shape=clip.ori_shape,
                img_shape=clip.frames.shape[1:3],
                **notes,
            ),
            gt_instances=InstanceData(
                ids=clip.object_ids, masks=_tensor(clip.masks), visible=_tensor(clip.visible)
            ),
        )
        if video is not None:
            sample.video = video  # not as metainfo, which mmengine would copy with its masks
        if clip.void_masks is not None:
            sample.void_masks = _tensor(clip.void_masks)
        # Only a view: the preprocessor reorders the pixels, on the device.
        return dict(inputs=_tensor(clip.frames).permute(0, 3, 1, 2), data_samples=sample)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.require(array, requirements=['C', 'W']))
