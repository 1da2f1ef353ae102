"""Where a video's true masks come from. Each source reads some of the video's key frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError
from rvos_mm.video.frames import Size, check_size, load_image, stack_images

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


class MaskSource(Protocol):
    def read(self, keys: Sequence[int]) -> Objects:
        """The objects on the key frames ``keys``. Those that none of them shows may be left out."""


@dataclass(frozen=True)
class SomeFrames:
    """The key frames ``keys`` of another source."""

    source: MaskSource
    keys: Sequence[int]

    def __str__(self) -> str:
        return str(self.source)

    def read(self, keys: Sequence[int]) -> Objects:
        return self.source.read([self.keys[key] for key in keys])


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


def label_ids(labels: np.ndarray) -> list[int]:
    """The values in a label map other than 0."""
    # Every value starts a run somewhere, and there are few runs.
    flat = labels.ravel()
    return sorted({int(flat[0]), *np.unique(flat[1:][flat[1:] != flat[:-1]]).tolist()} - {0})


@dataclass(frozen=True)
class LabelMaps:
    """One image per frame, whose values are object ids. ``white`` is the id of 255; None: void."""

    paths: Sequence[str]
    white: int | None = None

    def __str__(self) -> str:
        return str(Path(self.paths[0]).parent)

    def read(self, keys: Sequence[int]) -> Objects:
        paths = [self.paths[key] for key in keys]
        labels = stack_images([label_map(load_image(path), path) for path in paths], paths)
        if self.white is not None:
            labels = np.where(labels == VOID, self.white, labels)
        values = label_ids(labels)
        ids = [value for value in values if value != VOID or self.white == VOID]
        masks = labels == np.array(ids, dtype=labels.dtype)[:, None, None, None]
        return Objects(ids, masks, labels == VOID if ids != values else None)


@dataclass(frozen=True)
class BinaryMaps:
    """One image per object and frame."""

    paths: Mapping[int, Sequence[str]]

    def __str__(self) -> str:
        return str(Path(next(iter(self.paths.values()))[0]).parent)

    def read(self, keys: Sequence[int]) -> Objects:
        paths = [track[key] for track in self.paths.values() for key in keys]
        masks = stack_images([foreground(load_image(path), path) for path in paths], paths)
        return Objects(list(self.paths), masks.reshape(-1, len(keys), *masks.shape[1:]))


@dataclass(frozen=True)
class Outlines:
    """For each object and frame COCO's polygons or RLE, or None where the object is absent."""

    tracks: Mapping[int, Sequence[Any]]
    size: Size
    name: str

    def __str__(self) -> str:
        return self.name

    def read(self, keys: Sequence[int]) -> Objects:
        masks = np.zeros((len(self.tracks), len(keys), *self.size), dtype=bool)
        for (id_, outlines), track in zip(self.tracks.items(), masks, strict=True):
            for key, mask in zip(keys, track, strict=True):
                if outlines[key]:
                    mask[:] = coco_mask.decode(
                        as_rle(outlines[key], self.size, f'{self}, object {id_},')
                    )
        return Objects(list(self.tracks), masks)


def as_rle(outline: Any, size: Size, name: str) -> dict[str, Any]:
    """A compressed RLE of ``size``, from polygons or from an RLE with a list or a string."""
    if isinstance(outline, list):
        return coco_mask.merge(coco_mask.frPyObjects(outline, *size))
    check_size(name, outline['size'], 'its frame', size)
    return coco_mask.frPyObjects(outline, *size) if isinstance(outline['counts'], list) else outline
