"""Which transforms of mmcv, mmdet and mmaction2 suit a clip, and how masks follow them."""

from collections.abc import Callable
from copy import copy
from typing import Any

import cv2
import numpy as np

from rvos_mm.datasets.clip import Results
from rvos_mm.errors import ConfigError, DataError

from .guards import Adapter, as_image, as_masks, frame_fields, name_of, not_for_testing

CLIP_COLOR = {'mmaction.ColorJitter', 'mmaction.RandomErasing'}
COLOR = {
    'RandomGrayscale',
    'mmdet.AutoContrast',
    'mmdet.Brightness',
    'mmdet.Color',
    'mmdet.Contrast',
    'mmdet.CutOut',
    'mmdet.Equalize',
    'mmdet.Invert',
    'mmdet.PhotoMetricDistortion',
    'mmdet.Posterize',
    'mmdet.Sharpness',
    'mmdet.Solarize',
    'mmdet.SolarizeAdd',
    'mmdet.YOLOXHSVRandomAug',
}
SCALING = {'Resize', 'mmdet.FixScaleResize', 'mmdet.Resize', 'mmdet.ResizeShortestEdge'}
GEOMETRY = SCALING | {
    'CenterCrop',
    'Pad',
    'RandomChoiceResize',
    'RandomResize',
    'mmdet.Expand',
    'mmdet.FixShapeResize',
    'mmdet.Pad',
    'mmdet.RandomCrop',
    'mmdet.RandomErasing',
    'mmdet.Rotate',
    'mmdet.ShearX',
    'mmdet.ShearY',
    'mmdet.TranslateX',
    'mmdet.TranslateY',
}
REFUSALS = {
    'would mirror the frames without their sentences. Use FlipClip, which swaps "left" and '
    '"right"': {'RandomFlip', 'mmdet.RandomFlip', 'mmdet.RandomFlip_GLIP', 'mmaction.Flip'},
    'would move pixels without their masks. Use mmdet.RandomCrop, mmdet.Resize, mmdet.Rotate or '
    'mmdet.TranslateX, whose masks follow': {
        'mmaction.CenterCrop',
        'mmaction.MultiScaleCrop',
        'mmaction.RandomCrop',
        'mmaction.RandomRescale',
        'mmaction.RandomResizedCrop',
        'mmaction.Resize',
        'mmaction.TenCrop',
        'mmaction.ThreeCrop',
        'mmdet.RandomAffine',
        'mmdet.RandomCenterCropPad',
        'mmdet.RandomShift',
    },
    "would normalise the frames, which the model's data_preprocessor does. Remove it": {
        'Normalize'
    },
}
MAX_DEGREES = 45  # beyond this, what was on the left is rather at the top
OUTSIDE = 255  # the label that stock transforms give to padding


def is_stock(transform: object) -> bool:
    return type(transform).__module__.partition('.')[0] in ('mmcv', 'mmdet', 'mmaction')


def takes_clips(transform: object) -> bool:
    return name_of(transform) in CLIP_COLOR


class ImageTransform(Adapter):
    """A stock transform of single images, applied to one frame's dict.

    Masks pass through it as a ``gt_seg_map``, which all of ``GEOMETRY`` move. mmcv's transforms
    ignore ``gt_masks``, and mmdet's ``RandomCrop`` crops them only along with boxes.
    """

    def __init__(self, transform: Callable[[Results], Any], test_mode: bool) -> None:
        _check(transform, test_mode)
        super().__init__(repaired(transform))
        self.takes_rgb = getattr(transform, 'color_format', 'bgr') == 'rgb'

    def __call__(self, frame: Results) -> Results:
        channels = slice(None, None, -1 if self.takes_rgb else 1)
        inputs = dict(img=frame['img'][..., channels], img_shape=frame['img_shape'])
        if self.name in COLOR:
            image = as_image(self.transform(inputs)['img'], self.name)
            return frame | dict(img=np.ascontiguousarray(image[..., channels]))
        labels, members = _as_label_map(as_masks(frame['gt_masks']))
        outputs = self.transform(dict(inputs, gt_seg_map=labels))
        image = as_image(outputs['img'], self.name)
        # FixScaleResize rounds the two sizes differently.
        size = image.shape[1::-1]
        labels = cv2.resize(outputs['gt_seg_map'], size, interpolation=cv2.INTER_NEAREST_EXACT)
        return frame | frame_fields(image, members.take(labels, axis=1))


def _check(transform: Any, test_mode: bool) -> None:
    name = name_of(transform)
    for reason, names in REFUSALS.items():
        if name in names:
            raise ConfigError(f'{name} {reason}.')
    if name not in COLOR | GEOMETRY:
        raise ConfigError(
            f'{name} cannot be used on clips: it needs other data than frames and masks, or may '
            'move pixels without their masks. docs/transforms.md lists the stock transforms that '
            'can, and shows how to write your own.'
        )
    if name == 'mmdet.Rotate' and transform.max_mag > MAX_DEGREES:
        raise ConfigError(
            f'{name} would turn the frames so far that "left" and "top" in their sentences '
            f'become wrong. Give it a max_mag of at most {MAX_DEGREES}.'
        )
    if getattr(transform, 'color_format', None) == 'hsv':
        raise ConfigError(f"{name} is given no HSV images. Remove its color_format='hsv'.")
    if test_mode and name in GEOMETRY - SCALING:
        raise not_for_testing(name, 'does more than scale the whole frame to a fixed size')
    if test_mode and 0 < getattr(transform, 'prob', 1) < 1:
        raise not_for_testing(name, 'is random')


def _as_label_map(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a label to each combination of ``masks`` (N, H, W) that some pixel has.

    Returns:
        The labels (H, W) uint8, and which objects each label stands for, (N, 256) bool.
    """
    labels = np.zeros(masks.shape[1:], dtype=np.uint8)
    members = np.zeros((len(masks), OUTSIDE + 1), dtype=bool)
    count = 1
    for index, mask in enumerate(masks):
        covered, renumbered = np.unique(labels[mask], return_inverse=True)
        new = slice(count, count + len(covered))
        if new.stop > OUTSIDE:
            raise DataError(
                f'A frame with {len(masks)} objects has more than {OUTSIDE - 1} regions, which is '
                'too many for a stock geometric transform. Use CropClip and ResizeClip.'
            )
        labels[mask] = count + renumbered
        members[:, new] = members[:, covered]
        members[index, new] = True
        count = new.stop
    return labels, members


def repaired(transform: Any) -> Any:
    """A copy of a transform, free of the faults that would stop it."""
    transform, name = copy(transform), name_of(transform)
    # mmcv lists a random method again for each class that overrides it, and then refuses to share
    # its draw, taking one call for several.
    if methods := getattr(transform, '_methods_with_randomness', None):
        transform._methods_with_randomness = list(dict.fromkeys(methods))
    if name == 'mmaction.ColorJitter':
        transform.adjust_hue = _adjust_hue
    if name == 'mmdet.Expand':
        transform.seg_ignore_label = OUTSIDE  # its default, None, cannot be stored in a map
    return transform


def _adjust_hue(image: np.ndarray, factor: float) -> np.ndarray:
    """mmaction2's own adds a negative number to uint8, which NumPy 2 refuses."""
    hsv = cv2.cvtColor(image.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(np.int16) + int(factor * 255)) % 180
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB).astype(np.float32)
