"""Making a clip out of one image, for joint training on images and videos."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from rvos_mm.datasets.clip import Results, visibility
from rvos_mm.registry import TRANSFORMS


@TRANSFORMS.register_module()
class PseudoClip(BaseTransform):
    """Shuffle an image with ``num_frames - 1`` recoloured, warped and sometimes blurred copies."""

    def __init__(self, num_frames: int = 5) -> None:
        self.num_frames = num_frames

    def transform(self, results: Results) -> Results:
        (image,), (masks,) = results['imgs'], results['gt_masks'].swapaxes(0, 1)
        views = [(image, masks), *(_altered(image, masks) for _ in range(self.num_frames - 1))]
        order = np.random.permutation(self.num_frames)
        tracks = np.stack([views[index][1] for index in order], axis=1)
        return results | dict(
            imgs=[views[index][0] for index in order],
            key_frames=list(range(self.num_frames)),
            frame_names=results['frame_names'] * self.num_frames,
            gt_masks=tracks,
            visible=visibility(tracks),
        )


def _altered(image: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    size = image.shape[1], image.shape[0]
    warp = _draw_warp(*size)
    image = cv2.warpPerspective(_recoloured(image), warp, size)
    if np.random.rand() < 0.25:
        image = cv2.filter2D(image, -1, _draw_motion_kernel())
    warped = [
        cv2.warpPerspective(mask.astype(np.uint8), warp, size, flags=cv2.INTER_NEAREST)
        for mask in masks
    ]
    return image, np.array(warped, dtype=bool)


def _recoloured(image: np.ndarray) -> np.ndarray:
    """Shift the brightness, or hue and saturation, or both."""
    brightness, hue = [(1, 0), (0, 1), (1, 1), (1, 1)][np.random.randint(4)]
    shift = np.random.randint([-5, -5, -40], [6, 6, 41]) * [hue, hue, brightness]
    hsv = cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL) + shift.astype(np.int16)
    hsv[..., 0] = hsv[..., 0] % 256
    return cv2.cvtColor(hsv.clip(0, 255).astype(np.uint8), cv2.COLOR_HSV2RGB_FULL)


def _draw_warp(width: int, height: int) -> np.ndarray:
    """Stretch a slightly smaller quadrangle over the frame, then turn and shift it."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    inset = abs(corners - abs(np.random.normal(0, 0.08, (4, 2))))
    perspective = cv2.getPerspectiveTransform(
        *((each * (width, height)).astype(np.float32) for each in (inset, corners))
    )
    affine = cv2.getRotationMatrix2D((width / 2, height / 2), np.random.uniform(-20, 20), 1)
    shift = np.eye(3)
    shift[:2, 2] = np.random.uniform(-0.1, 0.1, 2) * (width, height)
    return shift @ np.vstack([affine, [0, 0, 1]]) @ perspective


def _draw_motion_kernel() -> np.ndarray:
    side = int(np.random.choice([9, 11]))
    line = np.zeros((side, side), dtype=np.float32)
    line[side // 2] = 1
    turn = cv2.getRotationMatrix2D((side // 2, side // 2), np.random.uniform(0, 180), 1)
    kernel = cv2.warpAffine(line, turn, (side, side))
    return kernel / kernel.sum()
