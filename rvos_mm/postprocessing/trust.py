"""On which frames is SAM 2's track better than the model's masks?

``masks`` are the model's, (T, G, G), as the share of each cell that they cover.
"""

import numpy as np
from scipy import ndimage

from .overlap import MOST, area, coincide, share_within, substantial
from .sam2 import HINT_LOGIT, SURE, Answer
from .window import Anchor, Track, Window

MOSTLY_WITHIN = 0.7  # a track with less of its area in the model's masks adds much to them
VERY_SURE = 0.85
MOST_GROWTH = 4
FLICKER = 2  # frames


def trusted_frames(window: Window, track: Track, masks: np.ndarray) -> np.ndarray:
    """(T,) True where ``track`` should replace the masks, also where it says the object is gone."""
    areas = area(track.masks)
    visible, claimed = areas > 0, substantial(masks)
    flooded = areas > MOST_GROWTH * max(areas[track.anchor.frame], area(masks).max())
    confirmed = claimed & coincide(track.masks, masks) & ~flooded
    if not confirmed.any() or not _is_sure_enough(track, masks, confirmed):
        return np.zeros(len(window), bool)

    both_empty = ~visible & (area(masks) == 0)
    trusted = ~flooded & (claimed | both_empty | _within_reach(visible, confirmed))
    for run in runs(claimed & ~confirmed):
        trusted[run] &= _wins_dispute(window, track, masks, run, confirmed)
    return trusted


def runs(flags: np.ndarray) -> list[slice]:
    """The stretches of True in (T,) ``flags``."""
    return [run for (run,) in ndimage.find_objects(ndimage.label(flags)[0])]


def _is_sure_enough(track: Track, masks: np.ndarray, confirmed: np.ndarray) -> bool:
    """A track that adds much must be surer: SAM 2 turns what it cannot resolve into a blob."""
    adds_much = share_within(track.masks[confirmed], masks[confirmed]).mean() < MOSTLY_WITHIN
    return track.quality[area(track.masks) > 0].mean() >= (VERY_SURE if adds_much else SURE)


def _within_reach(visible: np.ndarray, confirmed: np.ndarray) -> np.ndarray:
    """(T,) where the track may fill in masks that the model left empty.

    It may do so between confirmed frames, and beyond them for as long again. It may not once it
    has lost sight of the thing, for what it finds then is often a look-alike.
    """
    reach = np.zeros_like(visible)
    for run in runs(visible):
        if len(frames := np.flatnonzero(confirmed[run])):
            first, last = frames[0], frames[-1]
            reach[run][max(2 * first - last, 0) : 2 * last - first + 1] = True
    return reach


def _wins_dispute(
    window: Window, track: Track, masks: np.ndarray, run: slice, confirmed: np.ndarray
) -> bool:
    """Has the model strayed on a ``run`` of frames where the two disagree, or has the track?

    The model's mask is followed from the run's middle to the nearest frame on which they agree.
    If it arrives at another thing, the model has strayed.
    """
    in_sight = bool(track.masks[run].any(axis=(1, 2)).mean() >= MOST)
    if in_sight and run.stop - run.start <= FLICKER:
        return True
    frame = (run.start + run.stop) // 2
    claim = Answer(HINT_LOGIT * (2 * masks[frame] - 1), quality=1.0)
    agreed = min(np.flatnonzero(confirmed).tolist(), key=lambda other: abs(other - frame))
    (arrival,) = window.follow(Anchor(frame, claim), [agreed]).masks
    if not arrival.any():
        return in_sight
    return not coincide(arrival, track.masks[agreed])
