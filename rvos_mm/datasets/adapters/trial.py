"""Trying an unknown transform on a generated clip, to see what it does before a run trusts it."""

import logging
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.logging import print_log

from rvos_mm.datasets.clip import Clip, Results, visibility
from rvos_mm.errors import ConfigError
from rvos_mm.expressions import Expression
from rvos_mm.masks.sources import Objects

from .guards import not_for_testing

TRIALS = 32
NUM_FRAMES = 3
SIZE = 397, 701  # primes, so that padding or cropping to a multiple of anything shows
BACKGROUND, FOREGROUND = 50, 170
CORNERS = {1: 'top left', 2: 'top right', 3: 'bottom left', 4: 'bottom right'}
LARGEST_SHIFT_SOUGHT, SHIFT_TOLERATED = 16, 2  # pixels


def try_out(transform: Callable[[Results], Any], name: str, test_mode: bool) -> None:
    """Raise a ``ConfigError`` if the transform spoils the clip in any of ``TRIALS`` calls.

    Neither the transform's state nor any global random generator is changed.
    """
    clip = _blob_clip()
    first = None
    with _seeded():
        for output in _outputs(transform, name, clip, test_mode):
            if test_mode and first is not None:
                if output is None or not np.array_equal(output['imgs'], first['imgs']):
                    raise not_for_testing(name, 'is random')
            elif test_mode:
                _check_for_testing(first := output, clip, name)
            elif output is not None and not np.array_equal(output['imgs'], clip.frames):
                _check_for_training(output, name)


def _outputs(
    transform: Callable[[Results], Any], name: str, clip: Clip, test_mode: bool
) -> Iterator[Any]:
    no_objects = dict(gt_masks=clip.masks[:0], visible=clip.visible[:0], gt_instances_ids=[])
    results = clip.as_results() | (no_objects if test_mode else {})
    try:
        transform = deepcopy(transform)
        for _ in range(TRIALS):
            yield transform(deepcopy(results))
    except ConfigError:
        raise
    except Exception as error:
        if isinstance(error, KeyError) and error.args in (('img',), ('imgs',)):
            raise ConfigError(
                f"{name} reads results[{error}]. A transform gets a clip's frames as 'imgs', and "
                "one frame as 'img' only inside a TransformBroadcaster."
            ) from error
        if isinstance(error, AttributeError) and isinstance(error.obj, dict):
            raise ConfigError(
                f'{name} reads .{error.name} of its input, which is a dict. docs/transforms.md '
                'lists its keys.'
            ) from error
        # It may need what only a real clip has, such as a known video id.
        print_log(
            f'{name} fails on a generated clip with {error!r}, so only the sizes of what it '
            'returns are checked. Make sure that it moves masks with their pixels.',
            logger='current',
            level=logging.WARNING,
        )


def _check_for_training(output: Results, name: str) -> None:
    _check_range(output, name)
    objects = Objects(list(output['gt_instances_ids']), output['gt_masks'])
    for position, blobs in zip(output['key_frames'], objects.track(list(CORNERS)), strict=True):
        if not _aligned(output['imgs'][position], blobs):
            raise ConfigError(
                f"{name} moves pixels without their masks. Change results['gt_masks'] in the same "
                'way as the frames.'
            )
    top_left = ' '.join(each.text for each in output['expressions'] if each.object_ids == (1,))
    left, right, top, bottom = map(objects.track, [(1, 3), (2, 4), (1, 2), (3, 4)])
    mirrored = {
        'left': _is_right_of(left, right),
        'top': _is_right_of(top.swapaxes(1, 2), bottom.swapaxes(1, 2)),
    }
    for word, frames in mirrored.items():
        if frames.any() and word in top_left.lower():
            raise ConfigError(
                f'{name} mirrors the frames without their sentences, so that "{word}" becomes '
                "wrong. Use FlipClip, or change results['expressions'] too."
            )


def _check_for_testing(output: Results | None, clip: Clip, name: str) -> None:
    if output is None or len(output['imgs']) != NUM_FRAMES:
        raise not_for_testing(name, 'drops or adds frames')
    _check_range(output, name)
    for image, blobs in zip(output['imgs'], clip.masks.max(axis=0), strict=True):
        stretched = cv2.resize(blobs.astype(np.float32), image.shape[1::-1]) > 0.5
        # A slight crop or padding shifts only the parts near the borders.
        if not all(map(_aligned, _ninths(image), _ninths(stretched))):
            raise not_for_testing(name, 'moves pixels otherwise than by scaling the whole frame')


def _check_range(output: Results, name: str) -> None:
    if 0 < max(image.max() for image in output['imgs']) <= 3:
        raise ConfigError(
            f"{name} seems to normalise the frames, which the model's data_preprocessor does. "
            'Return values from 0 to 255.'
        )


def _aligned(image: np.ndarray, mask: np.ndarray) -> bool:
    """Whether the mask's edges fit the image's best when they are not shifted.

    Recolouring, noise, blur and occlusion weaken the fit, but do not move it.
    """
    reach = min(LARGEST_SHIFT_SOUGHT, min(mask.shape) // 4)
    image_edges = _edges(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    mask_edges = _edges(mask)[reach:-reach, reach:-reach]
    if not (image_edges.any() and mask_edges.any()):
        return True
    fits = cv2.matchTemplate(image_edges, mask_edges, cv2.TM_CCOEFF)
    best = np.array(np.unravel_index(fits.argmax(), fits.shape))
    return bool(abs(best - reach).max() <= SHIFT_TOLERATED * max(1, mask.shape[1] / SIZE[1]))


def _edges(plane: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(plane.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _is_right_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(K,) bool: on which frames the track ``first`` touches ``second`` from the right."""
    gap = 3
    from_right = (first[..., gap:] & second[..., :-gap]).sum(axis=(1, 2))
    from_left = (first[..., :-gap] & second[..., gap:]).sum(axis=(1, 2))
    return np.asarray(from_right > from_left)


def _ninths(image: np.ndarray) -> list[np.ndarray]:
    return [tile for band in np.array_split(image, 3) for tile in np.array_split(band, 3, axis=1)]


def _blob_clip() -> Clip:
    """Frames of bright, irregular blobs. Those in each quarter of the frame are one object."""
    height, width = SIZE
    noise = np.random.default_rng(0).normal(size=(NUM_FRAMES, 12, 20))
    blobs = np.stack(
        [cv2.resize(n, (width, height), interpolation=cv2.INTER_CUBIC) > 0 for n in noise]
    )
    rows, columns = np.indices(SIZE)
    quarters = 1 + 2 * (rows > height / 2) + (columns > width / 2)
    masks = np.stack([blobs & (quarters == id_) for id_ in CORNERS])
    grey = np.where(blobs, FOREGROUND, BACKGROUND).astype(np.uint8)
    return Clip(
        video_id='generated',
        frames=np.stack([grey] * 3, axis=-1),
        key_frames=list(range(NUM_FRAMES)),
        frame_names=[f'{position:05}' for position in range(NUM_FRAMES)],
        expressions=[
            Expression(str(id_), f'the blobs at the {corner}', (id_,))
            for id_, corner in CORNERS.items()
        ],
        object_ids=list(CORNERS),
        masks=masks,
        visible=visibility(masks),
        ori_shape=SIZE,
    )


@contextmanager
def _seeded() -> Iterator[None]:
    """Give the same verdict in every run, and leave the run's own random numbers as they were."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        with torch.random.fork_rng(devices=[]):
            np.random.seed(0)
            random.seed(0)
            torch.default_generator.manual_seed(0)
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
