"""Mirroring a clip, and its sentences with it."""

import re

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from rvos_mm.datasets.clip import Results
from rvos_mm.registry import TRANSFORMS

_OPPOSITES = {
    'left': 'right',
    'right': 'left',
    'lelft': 'right',  # the benchmarks' annotators made these two slips
    'rigth': 'left',
    'clockwise': 'counterclockwise',
}
# What may be joined to a direction. "up" and "down" may not come first, for "upright".
_PLACES = 'top|bottom|upper|lower|mid|middle|center|centre|front|back|rear|far|most'
_BEFORE = f'{_PLACES}|the|to|on|at|from|near|very|extreme'
_AFTER = (
    f'{_PLACES}|est|er|ish|wards?|wardly|side[ds]?|hand(?:ed|ers?|s)?|corner|edge|half|part|end|'
    'lane|one|up|down|facing|moving|turn(?:ing)?|arm|leg|foot|paw|wing|eye|ear'
)
_DIRECTION = re.compile(
    rf'(?<![a-z])(?P<before>(?:{_BEFORE}){{0,3}})'
    rf'(?P<word>{"|".join(_OPPOSITES)}|(?:counter|anti)[- ]?clockwise)'
    rf'(?=(?:{_AFTER}){{0,3}}(?![a-z]))',
    re.IGNORECASE | re.ASCII,
)


def swap_directions(text: str) -> str:
    """Exchange "left" and "right", also in "Topleft" or "rightest", but not in "bright"."""
    return _DIRECTION.sub(lambda match: match['before'] + _opposite(match['word']), text)


def _opposite(word: str) -> str:
    opposite = _OPPOSITES.get(word.lower(), 'clockwise')
    if word.isupper():
        return opposite.upper()
    return opposite.capitalize() if word[0].isupper() else opposite


@TRANSFORMS.register_module()
class FlipClip(BaseTransform):
    """Mirror all frames, masks and sentences from left to right, with probability ``prob``."""

    def __init__(self, prob: float = 0.5) -> None:
        self.prob = prob

    def transform(self, results: Results) -> Results:
        if np.random.rand() >= self.prob:
            return results
        return results | dict(
            imgs=[cv2.flip(image, 1) for image in results['imgs']],
            gt_masks=_mirrored(results['gt_masks']),
            expressions=[
                each._replace(text=swap_directions(each.text)) for each in results['expressions']
            ],
        )


def _mirrored(masks: np.ndarray) -> np.ndarray:
    """A reversed view would make each later step slow."""
    if not masks.size:
        return masks
    rows = masks.reshape(-1, masks.shape[-1]).view(np.uint8)
    return cv2.flip(rows, 1).view(bool).reshape(masks.shape)
