"""Several objects' masks as one map of ids for each frame."""

from collections.abc import Iterator, Sequence

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.masks.tracks import MaskTrack

SAME_OBJECT = 0.8  # the IoU over the video from which two tracks show one object


def object_ids(tracks: Sequence[MaskTrack]) -> list[int]:
    """Number the tracks from 1. One that repeats an earlier track takes that one's id."""
    ids: list[int] = []
    for number, track in enumerate(tracks, start=1):
        earlier = zip(ids, tracks, strict=False)
        ids.append(next((id_ for id_, each in earlier if _iou(track, each) >= SAME_OBJECT), number))
    return ids


def label_maps(tracks: Sequence[MaskTrack], ids: Sequence[int]) -> Iterator[np.ndarray]:
    """Yield (H, W) uint8. Smaller objects lie on top, so that a hat stays on its wearer."""
    layers = sorted(set(ids), key=lambda id_: -_area(tracks[id_ - 1].rles))
    length, height, width = tracks[0].shape
    for position in range(length):
        labels = np.zeros((height, width), np.uint8)
        for id_ in layers:
            labels[tracks[id_ - 1][position]] = id_
        yield labels


def _area(rles: Sequence[dict]) -> int:
    return sum(int(coco_mask.area(rle)) for rle in rles)


def _iou(one: MaskTrack, other: MaskTrack) -> float:
    pairs = zip(one.rles, other.rles, strict=True)
    shared = _area([coco_mask.merge(list(pair), intersect=True) for pair in pairs])
    return shared / max(1, _area(one.rles) + _area(other.rles) - shared)
