"""Refining saved predictions into a folder that ``rvos-mm score`` reads."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from rvos_mm.annotated_video import Video
from rvos_mm.errors import DataError, OutputError
from rvos_mm.evaluation.saved import Predictions, predicted_labels
from rvos_mm.evaluation.saved.predictions import Track
from rvos_mm.files import (
    PARTIAL_PREFIX,
    check_absent,
    check_folder_name,
    fingerprint,
    whole_or_absent,
)
from rvos_mm.masks.tracks import RLE, MaskTrack, Segmentation, encode_masks
from rvos_mm.postprocessing import SAM2Refiner
from rvos_mm.precision import computing_in
from rvos_mm.readers.text_files import expecting, read_json
from rvos_mm.video import Footage

from .label_maps import paint_labels

ABOUT, NOTES = 'about.json', 'notes.json'

# A clip's objects, by the folder that they are saved in, and then by expression id or object id.
Objects = dict[Path, dict[Any, Segmentation]]


class Clip(NamedTuple):
    """A video with its key frames and objects. A2D has one of these for each annotated frame."""

    video: Video
    frames: Footage
    objects: Objects


class RefinedFolder:
    """The refined masks, in the layout of the ``predictions``. No file in it is ever replaced.

    ``about.json`` holds the settings and the caveats for scores. A video's folder is whole if it
    is there, and its ``notes.json`` tells what it was made from, and where masks were kept.
    """

    def __init__(
        self, path: Path, predictions: Predictions, refiner: SAM2Refiner, precision: str = 'float32'
    ) -> None:
        self.path, self.predictions = path, predictions
        self.refiner, self.precision = refiner, precision
        self.about = dict(
            made_by='rvos-mm refine',
            settings=refiner.settings | dict(precision=precision),
            caveats=list(dict.fromkeys([*predictions.caveats, refiner.caveat])),
        )

    def fill(self, videos: Sequence[Video], progress: bool = False) -> Iterator[str]:
        """Refine and save the videos that are not there yet, and yield a report on each."""
        for video in videos:
            for name in (video.id, *(each.id for each in video.expressions)):
                check_folder_name(name)
        self._claim()
        for video_id, parts in groupby(videos, lambda video: video.id):
            clips = [self._read(video) for video in parts]
            digests = {folder: _digest(clips, folder) for folder in clips[0].objects}
            missing = [folder for folder in digests if not _is_done(folder, digests[folder])]
            if not missing:
                yield f'{video_id} is done already.'
                continue
            clips = [self._refine(clip, progress) for clip in clips]
            for folder in missing:
                self._save(clips, folder, digests[folder])
            yield _report(video_id, clips)

    def _claim(self) -> None:
        """Mark a new or empty folder as ours, or make sure that it holds this very run."""
        if self.path.resolve().is_relative_to(self.predictions.path.resolve()):
            raise OutputError(
                f'{self.path} would be mixed with the predictions in {self.predictions.path}. '
                'Choose an --out outside them.'
            )
        about = self.path / ABOUT
        found = read_json(about) if about.is_file() else None
        if found == self.about:
            return
        if isinstance(found, dict) and found.get('made_by') == self.about['made_by']:
            raise OutputError(
                f'{self.path} holds masks that were refined with other settings: '
                f'{json.dumps(found)}. Choose another --out.'
            )
        if any(not each.name.startswith(PARTIAL_PREFIX) for each in self.path.glob('*')):
            raise OutputError(f'{self.path} holds other files. Choose a new folder as --out.')
        check_absent(about)
        with whole_or_absent(about, replace=False) as partial:
            _write_json(partial, self.about)

    def _read(self, video: Video) -> Clip:
        if video.frames is None:
            raise DataError(f'The frames of {video.id} are missing, and SAM 2 needs to see them.')
        frames = video.frames.select(video.key_frames)
        size, tracks = frames.size(), self.predictions.tracks(video)
        if self.predictions.label_sets:
            objects = {
                self.path / name / video.id: _split_labels(track, video, size)
                for name, track in tracks.items()
            }
            return Clip(video, frames, objects)
        found = {
            name: _as_object(encode_masks(track.mask(key, size) for key in range(len(frames))))
            for name, track in tracks.items()
        }
        return Clip(video, frames, {self.path / video.id: found})

    def _refine(self, clip: Clip, progress: bool) -> Clip:
        """All folders' objects go in one call, so that they share SAM 2's work."""
        given = [each for found in clip.objects.values() for each in found.values()]
        with computing_in(self.precision, self.refiner.device.type):
            refined = iter(self.refiner(given, clip.frames, progress))
        objects = {
            folder: {name: next(refined) for name in found}
            for folder, found in clip.objects.items()
        }
        return clip._replace(objects=objects)

    def _save(self, clips: Sequence[Clip], folder: Path, digest: str) -> None:
        save_masks = _save_label_maps if self.predictions.label_sets else _save_binary_masks
        with whole_or_absent(folder, replace=False) as partial:
            partial.mkdir()
            for clip in clips:
                save_masks(partial, clip, clip.objects[folder])
            notes = [
                dict(id=name, first_frame=clip.video.frame_names[0], **_note(each))
                for clip in clips
                for name, each in clip.objects[folder].items()
            ]
            _write_json(partial / NOTES, dict(predictions_sha256=digest, objects=notes))


def _as_object(rles: list[RLE]) -> Segmentation:
    return Segmentation('', MaskTrack(rles), np.ones(len(rles)))


def _split_labels(track: Track, video: Video, size: tuple[int, int]) -> dict[int, Segmentation]:
    """The objects of some label maps, by id."""
    length = len(video.key_frames)
    empty = encode_masks([np.zeros(size, bool)])
    rles: dict[int, list[RLE]] = defaultdict(lambda: empty * length)
    for key in range(length):
        labels = predicted_labels(track, video, key, size)
        for id_ in labels.ids:
            (rles[id_][key],) = encode_masks([labels.mask([id_])])
    return {id_: _as_object(rles[id_]) for id_ in sorted(rles)} or {1: _as_object(empty * length)}


def _digest(clips: Sequence[Clip], folder: Path) -> str:
    masks = [
        (list(clip.video.frame_names), name, each.masks.rles)
        for clip in clips
        for name, each in clip.objects[folder].items()
    ]
    return fingerprint(json.dumps(masks), length=64)


def _is_done(folder: Path, digest: str) -> bool:
    if not (folder / NOTES).is_file():
        check_absent(folder)
        return False
    with expecting(folder / NOTES, 'the notes of rvos-mm refine'):
        if read_json(folder / NOTES)['predictions_sha256'] != digest:
            raise OutputError(
                f'{folder} was refined from other predictions. Remove it or choose another --out.'
            )
    return True


def _save_binary_masks(folder: Path, clip: Clip, objects: Mapping[str, Segmentation]) -> None:
    for expression_id, found in objects.items():
        (folder / expression_id).mkdir(exist_ok=True)
        for name, mask in zip(clip.video.frame_names, found.masks, strict=True):
            Image.fromarray(mask).convert('L').save(folder / expression_id / f'{name}.png')


def _save_label_maps(folder: Path, clip: Clip, objects: Mapping[int, Segmentation]) -> None:
    maps = paint_labels({id_: found.masks for id_, found in objects.items()})
    for name, labels in zip(clip.video.frame_names, maps, strict=True):
        fits_palette = labels.dtype == np.uint8
        image = clip.video.legend.paint(labels) if fits_palette else Image.fromarray(labels)
        image.save(folder / f'{name}.png')


def _note(found: Segmentation) -> dict[str, Any]:
    return found.notes[SAM2Refiner.__name__]


def _report(video_id: str, clips: Sequence[Clip]) -> str:
    """A line for the video, and one for each object that keeps some of the model's masks."""
    notes = [
        (f'{folder}, object {name}', _note(each))
        for clip in clips
        for folder, found in clip.objects.items()
        for name, each in found.items()
    ]
    refined = sum(note['refined_frames'] > 0 for _, note in notes)
    kept = [f'  {place}: {note["summary"]}' for place, note in notes if note['kept_frames']]
    return '\n'.join([f'{video_id}: refined {refined} of {len(notes)} objects.', *kept])


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + '\n')
