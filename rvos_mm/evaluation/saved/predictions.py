"""Saved predictions that have been listed, and how each video's are read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.annotated_video import Video
from rvos_mm.errors import DataError
from rvos_mm.masks.frame_masks import LabelMap, Size
from rvos_mm.masks.legend import MAX_OBJECTS, Legend
from rvos_mm.masks.mask_images import MaskImages
from rvos_mm.masks.sources import as_rle
from rvos_mm.readers.text_files import expecting
from rvos_mm.video.names import frame_numbers


class Key(NamedTuple):
    """``track`` is an expression's id or, for label maps, ``anno_SET`` or empty."""

    video: str
    track: str
    frame: int

    def __str__(self) -> str:
        return '/'.join(filter(None, (self.video, self.track, f'{self.frame:05}')))


@dataclass
class Candidates:
    """The masks proposed for one frame. ``best`` is the one that is best over its whole track."""

    name: str
    scores: list[float] = field(default_factory=list)
    outlines: list[Any] = field(default_factory=list)
    best: int | None = None


@dataclass(frozen=True)
class OutlineTrack:
    """An expression's candidates on each key frame, in COCO's format."""

    frames: Sequence[Candidates]

    def mask(self, key: int, size: Size) -> np.ndarray:
        """(H, W) bool: the best candidate."""
        frame = self.frames[key]
        best = int(np.argmax(frame.scores)) if frame.best is None else frame.best
        with expecting(frame.name, "masks in COCO's format"):
            return coco_mask.decode(as_rle(frame.outlines[best], size, frame.name)).view(bool)

    def candidates(self, key: int, size: Size) -> tuple[list[float], list[Any]]:
        """All scores, and all masks as compressed RLEs."""
        frame = self.frames[key]
        with expecting(frame.name, "masks in COCO's format"):
            return frame.scores, [as_rle(each, size, frame.name) for each in frame.outlines]


Track = MaskImages | OutlineTrack


@dataclass
class Predictions:
    """What was found at ``path``: an image's path or :class:`Candidates` for each key.

    Attributes:
        label_sets: The tracks that are label maps; none where each expression has its masks.
        strays: Images that belong to no video of the split.
        archive: The zip that holds the images, if they are in one.
    """

    path: Path
    entries: dict[Key, Any] = field(default_factory=dict)
    label_sets: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    archive: str | None = None

    def keys_of(self, video: Video) -> dict[str, list[Key]]:
        """What each of a video's tracks needs."""
        if not self.label_sets:
            names = [each.id for each in video.expressions]
        elif self.label_sets == [''] or not video.expressions:
            names = self.label_sets
        else:
            names = [f'anno_{n}' for n in sorted({each.annotator for each in video.expressions})]
        numbers = numbers_of_frames(video.frame_names)
        return {name: [Key(video.id, name, number) for number in numbers] for name in names}

    def tracks(self, video: Video) -> dict[str, Track]:
        """A video's predictions, not yet decoded, by expression id or by set of label maps."""
        legend, tracks = video.legend if self.label_sets else Legend(), dict[str, Track]()
        for name, keys in self.keys_of(video).items():
            entries = [self.entries[key] for key in keys]
            is_image = isinstance(entries[0], str)
            tracks[name] = (
                MaskImages(entries, legend, self.archive) if is_image else OutlineTrack(entries)
            )
        return tracks


def numbers_of_frames(names: Sequence[str]) -> list[int]:
    """The numbers by which frames of these names are matched with their predictions."""
    numbers = frame_numbers(f'{name}.png' for name in names)
    return [numbers.get(f'{name}.png', 0) for name in names]


def predicted_labels(track: Track, video: Video, key: int, size: Size) -> LabelMap:
    """One predicted label map. Values that can hardly be ids are refused."""
    assert isinstance(track, MaskImages)
    labels, described = track.labels(key, size), video.legend.ids
    limit = max([MAX_OBJECTS, *described])
    if wrong := [each for each in labels.values if not 0 <= each <= limit]:
        raise DataError(
            f'{track.name_of(key)} holds the value {wrong[-1]}, but should hold object ids up to '
            f'{limit}.'
        )
    return labels


def check_complete(
    predictions: Predictions, videos: Sequence[Video], ignored: Collection[str] = ()
) -> None:
    """Refuse missing and extra predictions, by name. The ``ignored`` videos may have some."""
    needed = {
        key for video in videos for keys in predictions.keys_of(video).values() for key in keys
    }
    extra = [key for key in predictions.entries if key not in needed and key.video not in ignored]
    problems: dict[str, Sequence[object]] = {
        'missing': sorted(needed - predictions.entries.keys()),
        'extra': [*extra, *predictions.strays],
    }
    lines = [
        f'{len(names)} {kind}: {", ".join(map(str, names[:5]))}{", ..." if names[5:] else ""}'
        for kind, names in problems.items()
        if names
    ]
    if lines:
        raise DataError(f'{predictions.path} does not fit the split. ' + '; '.join(lines))
