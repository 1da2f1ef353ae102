"""Where a video's true masks come from. Each source reads some of the video's key frames."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError
from rvos_mm.video.frames import check_size

from .frame_masks import FrameMasks, LabelMap, SeparateMasks, Size
from .legend import Legend, colour_name
from .mask_images import MaskImages


class Objects(NamedTuple):
    """``masks`` (N, K, H, W) bool of the objects ``ids``; ``void`` (K, H, W) is unlabelled."""

    ids: list[int]
    masks: np.ndarray
    void: np.ndarray | None = None

    def track(self, object_ids: Sequence[int]) -> np.ndarray:
        """(K, H, W) bool: the union of some objects."""
        chosen = [index for index, id_ in enumerate(self.ids) if id_ in object_ids]
        return (
            self.masks[chosen[0]] if len(chosen) == 1 else np.logical_or.reduce(self.masks[chosen])
        )


class MaskSource(ABC):
    """The true masks of a video's key frames, which are not read until they are asked for."""

    @abstractmethod
    def frame(self, key: int) -> FrameMasks:
        """The objects on one key frame."""

    def name_of(self, key: int) -> str:
        """The file that holds a key frame's masks."""
        return str(self)

    def ids_shown(self, key: int) -> list[int]:
        """The objects that have a pixel on a key frame."""
        frame = self.frame(key)
        return [id_ for id_ in frame.ids if frame.mask([id_]).any()]

    def explain_absence(self, object_id: int, found_ids: Sequence[int]) -> str:
        """What the masks hold instead of an object that is on none of them."""
        return f'the masks in {self} hold only the ids {sorted(found_ids)}.'

    @property
    def files(self) -> Sequence[str]:
        """The image files, where the masks are images."""
        return ()

    def read(self, keys: Sequence[int]) -> Objects:
        """The objects on the key frames ``keys``. Those that none of them shows may be left out."""
        frames = [self.frame(key) for key in keys]
        ids, size = sorted({id_ for frame in frames for id_ in frame.ids}), frames[0].size
        masks = np.empty((len(ids), len(keys), *size), dtype=bool)
        for place, (key, frame) in enumerate(zip(keys, frames, strict=True)):
            if frame.size != size:
                check_size(self.name_of(key), frame.size, self.name_of(keys[0]), size)
            for id_, mask in zip(ids, masks[:, place], strict=True):
                if isinstance(frame, LabelMap):  # training reads these, and a copy would show
                    np.equal(frame.labels, id_, out=mask)
                else:
                    mask[:] = frame.mask([id_])
        if all(frame.void is None for frame in frames):
            return Objects(ids, masks)
        nothing = np.zeros(size, dtype=bool)
        return Objects(
            ids, masks, np.stack([nothing if f.void is None else f.void for f in frames])
        )


@dataclass(frozen=True)
class SomeFrames(MaskSource):
    """The key frames ``keys`` of another source."""

    source: MaskSource
    keys: Sequence[int]

    def __str__(self) -> str:
        return str(self.source)

    def frame(self, key: int) -> FrameMasks:
        return self.source.frame(self.keys[key])

    def name_of(self, key: int) -> str:
        return self.source.name_of(self.keys[key])


class LabelMaps(MaskSource):
    """One image per frame, which shows all of its objects."""

    def __init__(self, paths: Sequence[str], legend: Legend | None = None) -> None:
        self.images = MaskImages(paths, legend or Legend())

    def __str__(self) -> str:
        return str(Path(self.name_of(0)).parent)

    def frame(self, key: int) -> LabelMap:
        labels = self.images.labels(key)
        self.images.check_not_inverted(key, labels)
        return labels

    def name_of(self, key: int) -> str:
        return self.images.name_of(key)

    def ids_shown(self, key: int) -> list[int]:
        return self.frame(key).ids

    def explain_absence(self, object_id: int, found_ids: Sequence[int]) -> str:
        if colour := self.images.legend.colours.get(object_id):
            shown = ', '.join(self.images.colours_shown()[:10])
            return f'no mask in {self} has its colour {colour_name(colour)}. They show {shown}.'
        return (
            f"{super().explain_absence(object_id, found_ids)} A pixel should hold its object's "
            'id; 255 means unlabelled.'
        )

    @property
    def files(self) -> Sequence[str]:
        return self.images.paths


class BinaryMaps(MaskSource):
    """One image per object and frame."""

    def __init__(self, paths: Mapping[int, Sequence[str]]) -> None:
        self.tracks = {id_: MaskImages(track) for id_, track in paths.items()}
        self.first_id = next(iter(paths))

    def __str__(self) -> str:
        return str(Path(self.name_of(0)).parent)

    def frame(self, key: int) -> SeparateMasks:
        first = self.tracks[self.first_id].mask(key)
        size = first.shape[0], first.shape[1]

        def read(id_: int) -> np.ndarray:
            return first if id_ == self.first_id else self.tracks[id_].mask(key, size)

        return SeparateMasks(size, list(self.tracks), read)

    def name_of(self, key: int) -> str:
        return self.tracks[self.first_id].name_of(key)

    @property
    def files(self) -> Sequence[str]:
        return [path for track in self.tracks.values() for path in track.paths]


@dataclass(frozen=True)
class Outlines(MaskSource):
    """For each object and frame COCO's polygons or RLE, or None where the object is absent."""

    tracks: Mapping[int, Sequence[Any]]
    size: Size
    name: str

    def __str__(self) -> str:
        return self.name

    def frame(self, key: int) -> SeparateMasks:
        def read(id_: int) -> np.ndarray:
            if not self.tracks[id_][key]:
                return np.zeros(self.size, dtype=bool)
            return coco_mask.decode(self._rle(id_, key)).view(bool)

        return SeparateMasks(self.size, list(self.tracks), read)

    def ids_shown(self, key: int) -> list[int]:
        listed = [id_ for id_, track in self.tracks.items() if track[key]]
        return [id_ for id_ in listed if coco_mask.area(self._rle(id_, key))]

    def _rle(self, id_: int, key: int) -> dict[str, Any]:
        return as_rle(self.tracks[id_][key], self.size, f'{self}, object {id_},')


def as_rle(outline: Any, size: Size, name: str) -> dict[str, Any]:
    """A compressed RLE of ``size``, from polygons or from an RLE with a list or a string."""
    if isinstance(outline, list):
        # pycocotools takes memory for each pixel along an edge, however far it leaves the frame.
        reach = 10 * max(size)
        if not all(type(x) in (int, float) and abs(x) <= reach for each in outline for x in each):
            raise DataError(f'{name} has a polygon with a corner that is not in or near its frame.')
        return coco_mask.merge(coco_mask.frPyObjects(outline, *size))
    check_size(name, outline['size'], 'its frame', size)
    if not isinstance(outline['counts'], list):
        return outline
    if sum(outline['counts']) != size[0] * size[1]:
        raise DataError(f'{name} has run lengths that do not add up to its size {size}.')
    return coco_mask.frPyObjects(outline, *size)
