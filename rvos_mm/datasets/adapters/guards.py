"""Checking what a transform that is not ours returns."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from mmdet.structures.mask import BitmapMasks

from rvos_mm.datasets.clip import Results, visibility
from rvos_mm.errors import ConfigError


class Adapter:
    """Calls another transform. mmcv iterates over a wrapper to share the random draws in it."""

    def __init__(self, transform: Callable[[Results], Any]) -> None:
        self.transform = transform
        self.name = name_of(transform)

    def __iter__(self) -> Iterator[Callable[[Results], Any]]:
        yield self.transform

    def checked_call(self, results: Results, required: Sequence[str]) -> Results | None:
        """The transform's output, which must be None or a dict with the keys ``required``."""
        output = self.transform(results)
        if output is not None and not (isinstance(output, dict) and set(required) <= set(output)):
            raise ConfigError(
                f'{self.name} must return the dict that it is given, with the keys '
                f'{", ".join(required)}, or None to reject the clip.'
            )
        return output


class GuardedTransform(Adapter):
    """A transform of a clip's dict, which may change its arrays in place."""

    def __call__(self, results: Results) -> Results | None:
        copies = dict(
            imgs=[image.copy() for image in results['imgs']],
            gt_masks=results['gt_masks'].copy(),
            expressions=list(results['expressions']),
        )
        output = self.checked_call(results | copies, required=list(results))
        if output is None:
            return None
        images = [as_image(image, self.name) for image in output['imgs']]
        changed = output | dict(imgs=images, gt_masks=as_masks(output['gt_masks']))
        return consistent_clip(changed, results['gt_masks'], self.name)


class GuardedImageTransform(Adapter):
    """A transform of one frame's dict."""

    def __call__(self, frame: Results) -> Results | None:
        output = self.checked_call(frame, required=['img', 'gt_masks', 'expressions'])
        if output is None:
            return None
        image = as_image(output['img'], self.name)
        masks = fitting_masks(as_masks(output['gt_masks']), image, self.name)
        return output | frame_fields(image, masks)


def frame_fields(image: np.ndarray, masks: np.ndarray) -> Results:
    """mmdet's keys for a BGR ``image`` and its ``masks`` (N, height, width)."""
    bitmaps = BitmapMasks(masks.astype(np.uint8), *image.shape[:2])
    return dict(img=image, img_shape=image.shape[:2], gt_masks=bitmaps)


def as_image(pixels: Any, name: str) -> np.ndarray:
    """(height, width, 3) uint8, also from a grey image and from floats that range to 255."""
    image = np.asarray(pixels)
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,)) or not image.size:
        raise ConfigError(
            f'{name} returned a frame of shape {image.shape}, instead of (height, width, 3).'
        )
    if image.dtype != np.uint8:
        image = image.round().clip(0, 255).astype(np.uint8)
    if image.shape[2:] != (3,):
        image = np.dstack([image] * 3)
    return np.ascontiguousarray(image)


def as_masks(masks: Any) -> np.ndarray:
    return np.asarray(masks.masks if isinstance(masks, BitmapMasks) else masks) > 0.5


def fitting_masks(masks: np.ndarray, image: np.ndarray, name: str) -> np.ndarray:
    """Refuse masks of another size than ``image``, unless there are none, as in testing."""
    if not len(masks):
        return np.zeros((*masks.shape[:-2], *image.shape[:2]), dtype=bool)
    if masks.shape[-2:] != image.shape[:2]:
        raise ConfigError(
            f'{name} moves pixels without their masks: it returned frames of size '
            f"{image.shape[:2]} and masks of size {masks.shape[-2:]}. Change results['gt_masks'] "
            'in the same way as the frames.'
        )
    return masks


def consistent_clip(results: Results, old_masks: np.ndarray, name: str) -> Results:
    """Refuse a clip whose parts no longer fit, and update the keys that follow from the others."""
    images, key_frames = results['imgs'], results['key_frames']
    check_one_size(images, name)
    masks = fitting_masks(results['gt_masks'], images[0], name)
    counts = len(results['gt_instances_ids']), len(key_frames)
    if masks.shape[:-2] != counts or not set(key_frames) <= set(range(len(images))):
        raise ConfigError(
            f'{name} returned {len(images)} frames with the key_frames {key_frames}, and '
            f'{counts[0]} gt_instances_ids with gt_masks of shape {masks.shape}. There must be '
            'one mask for each object and key frame.'
        )
    if not np.array_equal(masks, old_masks):
        results['visible'] = visibility(masks)
    return results | dict(gt_masks=masks, img_shape=images[0].shape[:2])


def check_one_size(images: Sequence[np.ndarray], name: str) -> None:
    if len(sizes := sorted({image.shape[:2] for image in images})) != 1:
        raise ConfigError(
            f'The frames of a clip must have one size, but {name} gave them the sizes {sizes}. '
            'A TransformBroadcaster draws one size for all with share_random_params=True.'
        )


def name_of(transform: object) -> str:
    """The name under which a config would list it."""
    name = getattr(transform, '__name__', type(transform).__name__)
    library = type(transform).__module__.partition('.')[0]
    return f'{library}.{name}' if library in ('mmdet', 'mmaction') else name


def not_for_testing(name: str, fault: str) -> ConfigError:
    return ConfigError(
        f'{name} {fault}, so it cannot be used for testing, where the predicted masks are '
        'stretched over the original frames. Remove it from the test pipeline.'
    )
