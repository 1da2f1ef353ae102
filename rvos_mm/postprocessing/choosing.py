"""Which things do a model's masks mean? Candidates are tried on a few frames, the probes.

``masks`` are the model's, (n, G, G), as the share of each cell that they cover.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from .overlap import MOST, area, coincide, iou, share_within, substantial
from .sam2 import Answer
from .window import Anchor, Track, Window

FRAMES_PER_PROBE, FEWEST_PROBES, MOST_PROBES = 5, 5, 10
REMAINDER = 0.25  # the share of a mask that is too much to be a rough edge
MOST_THINGS = 4
SAME_THING, SAME_OUTLINE = 0.8, 0.9  # in IoU
NEARLY_AS_OFTEN = 0.8


def choose_anchors(window: Window, masks: np.ndarray) -> list[Anchor]:
    """A start for each thing that the masks mean; none if SAM 2 cannot make them out."""
    if not (probes := _probes(masks)):
        return []
    masks = masks[probes]
    tried: list[Track] = []
    chosen: list[Track] = []
    while len(tried) < MOST_THINGS and (anchor := _click(window, probes, masks, tried)):
        track = window.follow(_completed(anchor, window, masks[probes.index(anchor.frame)]), probes)
        tried.append(track if tried else _or_outline(track, window, probes, masks))
        chosen = _meant(tried, masks)
        if len(chosen) < len(tried):
            break  # the masks spill onto things that they do not mean
    if not chosen:
        return []
    found = coincide(_union(chosen), masks)
    explained = area(_remainder(masks, tried)) < REMAINDER * area(masks)
    return [track.anchor for track in chosen] if (found & explained).mean() >= MOST else []


def _probes(masks: np.ndarray) -> list[int]:
    """Frames that are spread evenly over those on which the model found more than a speck."""
    if not len(frames := np.flatnonzero(substantial(masks))):
        return []
    count = np.clip(len(masks) // FRAMES_PER_PROBE, FEWEST_PROBES, MOST_PROBES)
    return np.unique(frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]).tolist()


def _click(
    window: Window, probes: Sequence[int], masks: np.ndarray, tried: Sequence[Track]
) -> Anchor | None:
    """The thing that best explains what the tried tracks leave of the masks, if they leave much.

    A click gets a thing as SAM 2 sees it, whereas a box or a mask hands the model's errors on.
    """
    remainder = _remainder(masks, tried)
    large = (area(remainder) >= REMAINDER * area(masks)) & (remainder > MOST).any(axis=(1, 2))
    if large.sum() < min(2, len(probes)):
        return None
    anchors, merits = [], []
    for index in np.flatnonzero(large).tolist():
        frame, rest = probes[index], remainder[index]
        for answer in window.sam.things_at(window.features[frame], *_innermost(rest > MOST)):
            new = (answer.logits > 0) & (rest >= masks[index])
            anchors.append(Anchor(frame, answer))
            merits.append(answer.quality * iou(new, rest))
    return anchors[np.argmax(merits)]


def _completed(anchor: Anchor, window: Window, mask: np.ndarray) -> Anchor:
    """Where a click and the mask show the same thing, the mask's box adds its beak or its tail."""
    frame, clicked = anchor
    if iou(clicked.logits > 0, mask) < SAME_THING:
        return anchor
    answers = window.sam.things_in(window.features[frame], mask > MOST, *_innermost(mask > MOST))
    return Anchor(frame, _best([clicked, *answers], mask))


def _or_outline(track: Track, window: Window, probes: Sequence[int], masks: np.ndarray) -> Track:
    """``track``, or the track of the model's own outline if that is clearly what the model means.

    No click gives a thing that is thin, is a part of another, or is made of several. But an
    outline also fits by copying the model's errors, so it must double the fit or halve the misfit.
    """
    frame, clicked = track.anchor
    mask = masks[probes.index(frame)]
    if iou(clicked.logits > 0, mask) > SAME_OUTLINE:
        return track
    outlines = window.sam.outlines_of(window.features[frame], mask > MOST)
    rival = window.follow(Anchor(frame, _best(outlines, mask)), probes)
    fit, rival_fit = _fit(track, masks), _fit(rival, masks)
    return rival if rival_fit > 2 * fit or 1 - rival_fit < (1 - fit) / 2 else track


def _best(answers: Sequence[Answer], mask: np.ndarray) -> Answer:
    return max(answers, key=lambda each: each.quality * float(iou(each.logits > 0, mask)))


def _meant(tracks: Sequence[Track], masks: np.ndarray) -> list[Track]:
    """The track that fits best, and those that the masks cover about as faithfully."""
    best, *others = sorted(tracks, key=lambda track: -_fit(track, masks))
    bar = NEARLY_AS_OFTEN * max(_support(best, masks), MOST)
    return [best, *(track for track in others if _support(track, masks) >= bar)]


def _fit(track: Track, masks: np.ndarray) -> float:
    """The mean IoU, discounted so that a fair fit on all probes beats a good one on a few."""
    return float(iou(track.masks, masks).mean() * coincide(track.masks, masks).mean())


def _support(track: Track, masks: np.ndarray) -> float:
    """How often the masks cover a thing when it is visible. Its own anchor is no evidence."""
    visible = int(np.sum(area(track.masks) > 0))
    covered = int(np.sum(share_within(track.masks, masks) >= MOST))
    return (covered - 1) / max(visible - 1, 1)


def _remainder(masks: np.ndarray, tracks: Sequence[Track]) -> np.ndarray:
    """What lies in none of the tracks, nor in the cells next to them."""
    if not tracks:
        return masks
    return masks * ~ndimage.binary_dilation(_union(tracks), np.ones((1, 3, 3)))


def _union(tracks: Sequence[Track]) -> np.ndarray:
    return np.logical_or.reduce([track.masks for track in tracks])


def _innermost(mask: np.ndarray) -> tuple[float, float]:
    """x and y of the middle of the cell that is farthest from the mask's edge."""
    depth = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return column + 0.5, row + 0.5
