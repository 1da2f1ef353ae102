"""Several objects' masks as one map of ids for each frame."""

from collections.abc import Iterator, Mapping, Sequence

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


def paint_labels(tracks: Mapping[int, MaskTrack]) -> Iterator[np.ndarray]:
    """Yield (H, W) ids. Smaller objects lie on top, so that a hat stays on its wearer."""
    layers = sorted(tracks, key=lambda id_: -_area(tracks[id_].rles))
    length, height, width = tracks[layers[0]].shape
    for position in range(length):
        labels = np.zeros((height, width), np.min_scalar_type(max(tracks)))
        for id_ in layers:
            labels[tracks[id_][position]] = id_
        yield labels


def _area(rles: Sequence[dict]) -> int:
    return sum(int(coco_mask.area(rle)) for rle in rles)


def _iou(one: MaskTrack, other: MaskTrack) -> float:
    pairs = zip(one.rles, other.rles, strict=True)
    shared = _area([coco_mask.merge(list(pair), intersect=True) for pair in pairs])
    return shared / max(1, _area(one.rles) + _area(other.rles) - shared)
