"""Finding predictions in a folder or zip of PNGs or in a JSON file, and reading them."""

import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from os import getpid, walk
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

from rvos_mm.errors import DataError
from rvos_mm.masks.sources import as_rle, foreground, label_map
from rvos_mm.readers import Video
from rvos_mm.readers.single_frames import parse_image_id
from rvos_mm.readers.text_files import expecting, read_json
from rvos_mm.video.frames import Size, check_size, frame_number, load_image

ANNOTATOR_FOLDER = re.compile(r'anno_\d+', re.IGNORECASE)


class Key(NamedTuple):
    """``track`` is an expression's id or, for label maps, ``anno_SET`` or empty."""

    video: str
    track: str
    frame: int

    def __str__(self) -> str:
        return '/'.join(filter(None, (self.video, self.track, f'{self.frame:05}')))


@dataclass(frozen=True)
class Png:
    """An image in a folder, or in the zip ``archive``."""

    name: str
    archive: str | None = None

    def __str__(self) -> str:
        return f'{self.name} in {self.archive}' if self.archive else self.name

    def labels(self, size: Size) -> np.ndarray:
        return label_map(self._load(size), self)

    def mask(self, size: Size) -> np.ndarray:
        return foreground(self._load(size), self)

    def candidates(self, size: Size) -> tuple[list[float], list[Any]]:
        return [1.0], [coco_mask.encode(np.asfortranarray(self.mask(size)))]

    def _load(self, size: Size) -> Image.Image:
        try:
            content = (
                BytesIO(_open_zip(self.archive, getpid()).read(self.name)) if self.archive else None
            )
        except (BadZipFile, zlib.error) as error:
            raise DataError(f'{self} is damaged: {error}') from error
        image = load_image(str(self), content)
        check_size(self, image.size[::-1], 'its frame', size)
        return image


@cache
def _open_zip(path: str, process: int) -> ZipFile:
    """Once per process: forked ones would share a position in the file."""
    return ZipFile(path)


@dataclass
class Rles:
    """The candidates for one frame. ``best`` is the one that is best over its whole track."""

    name: str
    scores: list[float] = field(default_factory=list)
    outlines: list[Any] = field(default_factory=list)
    best: int | None = None

    def mask(self, size: Size) -> np.ndarray:
        scores, rles = self.candidates(size)
        best = int(np.argmax(scores)) if self.best is None else self.best
        return np.ascontiguousarray(coco_mask.decode(rles[best]), dtype=bool)

    def candidates(self, size: Size) -> tuple[list[float], list[Any]]:
        with expecting(self.name, "masks in COCO's format"):
            return self.scores, [as_rle(outline, size, self.name) for outline in self.outlines]


@dataclass
class Predictions:
    """What was found at ``path``: a :class:`Png` or :class:`Rles` for each key.

    Attributes:
        label_sets: The tracks that are label maps; none where each expression has its masks.
        strays: Images that belong to no video of the split.
    """

    path: Path
    entries: dict[Key, Any] = field(default_factory=dict)
    label_sets: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    def tracks_of(self, video: Video) -> list[str]:
        if self.label_sets in ([], ['']):
            return self.label_sets or [each.id for each in video.expressions]
        return [f'anno_{number}' for number in sorted({e.annotator for e in video.expressions})]

    def keys_of(self, video: Video) -> dict[str, list[Key]]:
        """What each of a video's tracks needs."""
        numbers = [frame_number(f'{name}.png') or 0 for name in video.frame_names]
        return {
            track: [Key(video.id, track, n) for n in numbers] for track in self.tracks_of(video)
        }


def open_predictions(path: Path, video_ids: Collection[str]) -> Predictions:
    """List what is at ``path``, without decoding any mask."""
    if path.is_dir():
        names = [
            f'{folder}/{name}'
            for folder, _, names in walk(path, followlinks=True)
            for name in names
        ]
        return _index_images(path, [Png(name) for name in sorted(names)], video_ids)
    if not path.exists():
        raise DataError(f'There are no predictions at {path}.')
    if path.suffix.lower() == '.json':
        return _index_json(path)
    try:
        with ZipFile(path) as archive:
            images = [Png(name, str(path)) for name in archive.namelist()]
    except BadZipFile as error:
        raise DataError(f'{path} is not a folder, a whole zip or a .json file.') from error
    return _index_images(path, images, video_ids)


def _index_images(path: Path, images: Sequence[Png], video_ids: Collection[str]) -> Predictions:
    predictions, label_sets = Predictions(path), set()
    for image in images:
        *_, outer, inner, name = '', '', *re.split(r'[/\\]', image.name)
        if name.startswith('.') or not name.lower().endswith('.png'):
            continue
        if (number := frame_number(name)) is None or not (outer in video_ids or inner in video_ids):
            predictions.strays.append(image.name)
            continue
        if outer in video_ids:
            key = Key(outer, inner, number)
        else:
            key = Key(inner, outer.lower() if ANNOTATOR_FOLDER.fullmatch(outer) else '', number)
            label_sets.add(key.track)
        if key in predictions.entries:
            raise DataError(
                f'{predictions.entries[key]} and {image} are both a prediction of {key}.'
            )
        predictions.entries[key] = image
    predictions.label_sets = sorted(label_sets)
    return predictions


def _index_json(path: Path) -> Predictions:
    """COCO's list of results, or the list that ``rvos-mm test --out`` writes."""
    predictions = Predictions(path)
    entries: dict[Key, Any] = {}
    with expecting(path, 'a list of results, each with image_id, segmentation and score'):
        for record in read_json(path):
            if 'video_id' in record:
                for key, rles in _own_frames(record, path):
                    if entries.setdefault(key, rles) is not rles:
                        raise DataError(f'{path} has two predictions of {key}.')
                predictions.caveats = sorted({*predictions.caveats, *record['caveats']})
            else:
                video, frame, expression = parse_image_id(record['image_id'])
                key = Key(video, expression, frame)
                rles = entries.setdefault(key, Rles(f'{record["image_id"]} in {path}'))
                rles.scores.append(float(record['score']))
                rles.outlines.append(record['segmentation'])
    if bad := [each for each in entries.values() if not np.isfinite(each.scores).all()]:
        raise DataError(f'{bad[0].name} has a score that is not a finite number.')
    predictions.entries = entries
    return predictions


def _own_frames(record: dict[str, Any], path: Path) -> Iterator[tuple[Key, Rles]]:
    best = int(np.mean(record['scores'], axis=0).argmax())
    frames = zip(record['frame_names'], record['scores'], record['masks'], strict=True)
    for name, scores, masks in frames:
        key = Key(record['video_id'], record['expression_id'], frame_number(f'{name}.png') or 0)
        yield key, Rles(f'{key} in {path}', scores, masks, best)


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
