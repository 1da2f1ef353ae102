"""What a reader hands to the transforms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rvos_mm.expressions import Expression

Results = dict[str, Any]


@dataclass(frozen=True)
class Clip:
    """T frames with their expressions, and the N objects annotated on K of them.

    Attributes:
        frames: (T, height, width, 3) uint8 RGB.
        key_frames: K positions in ``frames``.
        frame_names: The dataset's names for the key frames.
        masks: (N, K, height, width) bool.
        visible: (N, K) bool, as annotated: an object that resizing erases is still visible.
        ori_shape: Height and width before any transform.
    """

    video_id: str
    frames: np.ndarray
    key_frames: list[int]
    frame_names: list[str]
    expressions: list[Expression]
    object_ids: list[int]
    masks: np.ndarray
    visible: np.ndarray
    ori_shape: tuple[int, int]

    def as_results(self) -> Results:
        """The dict that transforms take and return, under OpenMMLab's keys where it has some."""
        return dict(
            imgs=list(self.frames),
            img_shape=self.frames.shape[1:3],
            ori_shape=self.ori_shape,
            gt_masks=self.masks,
            gt_instances_ids=self.object_ids,
            visible=self.visible,
            key_frames=self.key_frames,
            frame_names=self.frame_names,
            expressions=self.expressions,
            video_id=self.video_id,
        )


def visibility(masks: np.ndarray) -> np.ndarray:
    """(N, K) bool: which of ``masks`` (N, K, height, width) have a pixel."""
    return np.asarray(masks.any(axis=(2, 3)))
