"""Where a video's true masks come from. Each source reads some of the video's key frames."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError
from rvos_mm.video.frames import check_size, load_image

from .frame_masks import FrameMasks, LabelMap, SeparateMasks, Size

VOID = 255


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

    def read(self, keys: Sequence[int]) -> Objects:
        """The objects on the key frames ``keys``. Those that none of them shows may be left out."""
        frames = [self.frame(key) for key in keys]
        ids, size = sorted({id_ for frame in frames for id_ in frame.ids}), frames[0].size
        masks = np.zeros((len(ids), len(keys), *size), dtype=bool)
        for place, (key, frame) in enumerate(zip(keys, frames, strict=True)):
            if frame.size != size:
                check_size(self.name_of(key), frame.size, self.name_of(keys[0]), size)
            for id_ in frame.ids:
                masks[ids.index(id_), place] = frame.mask([id_])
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


def label_map(image: Image.Image, name: object) -> np.ndarray:
    """(H, W): the stored indices of a palette or grey image."""
    if (labels := np.asarray(image)).ndim != 2:
        raise DataError(
            f'{name} is {image.mode}, not object ids. Save it as a palette or grey PNG.'
        )
    return labels


def foreground(image: Image.Image, name: object) -> np.ndarray:
    """(H, W) bool: all that is not 0. With an alpha channel it would be unclear what that means."""
    return (np.asarray(image).max(axis=-1) if image.mode == 'RGB' else label_map(image, name)) != 0


@dataclass(frozen=True)
class LabelMaps(MaskSource):
    """One image per frame, whose values are object ids. ``white`` is the id of 255; None: void."""

    paths: Sequence[str]
    white: int | None = None

    def __str__(self) -> str:
        return str(Path(self.paths[0]).parent)

    def frame(self, key: int) -> LabelMap:
        labels = label_map(load_image(self.paths[key]), self.paths[key])
        if self.white is None:
            return LabelMap(labels, VOID)
        return LabelMap(np.where(labels == VOID, self.white, labels))

    def name_of(self, key: int) -> str:
        return self.paths[key]


@dataclass(frozen=True)
class BinaryMaps(MaskSource):
    """One image per object and frame."""

    paths: Mapping[int, Sequence[str]]

    def __str__(self) -> str:
        return str(Path(next(iter(self.paths.values()))[0]).parent)

    def frame(self, key: int) -> SeparateMasks:
        first_path = self.name_of(key)
        first = foreground(load_image(first_path), first_path)

        def read(id_: int) -> np.ndarray:
            if (path := self.paths[id_][key]) == first_path:
                return first
            mask = foreground(load_image(path), path)
            check_size(path, mask.shape, first_path, first.shape)
            return mask

        return SeparateMasks((first.shape[0], first.shape[1]), list(self.paths), read)

    def name_of(self, key: int) -> str:
        return next(iter(self.paths.values()))[key]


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
            if not (outline := self.tracks[id_][key]):
                return np.zeros(self.size, dtype=bool)
            return coco_mask.decode(as_rle(outline, self.size, f'{self}, object {id_},')).view(bool)

        return SeparateMasks(self.size, list(self.tracks), read)


def as_rle(outline: Any, size: Size, name: str) -> dict[str, Any]:
    """A compressed RLE of ``size``, from polygons or from an RLE with a list or a string."""
    if isinstance(outline, list):
        return coco_mask.merge(coco_mask.frPyObjects(outline, *size))
    check_size(name, outline['size'], 'its frame', size)
    return coco_mask.frPyObjects(outline, *size) if isinstance(outline['counts'], list) else outline
