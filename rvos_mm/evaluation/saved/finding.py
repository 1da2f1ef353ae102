"""Listing the predictions in a folder or zip of images, or in a JSON or pickle file."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from os import walk
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from rvos_mm.annotated_video import Video
from rvos_mm.errors import DataError
from rvos_mm.readers import Benchmark
from rvos_mm.readers.single_frames import SINGLE_FRAME_PROTOCOLS, parse_image_id
from rvos_mm.readers.text_files import expecting, read_json, read_plain_pickle
from rvos_mm.video.names import composed, frame_numbers, is_image_name

from .predictions import Candidates, Key, Predictions, check_complete, numbers_of_frames

ANNOTATOR_FOLDER = re.compile(r'anno_\d+', re.IGNORECASE)
RECORD_READERS = {'.json': read_json, '.pkl': read_plain_pickle}


def load_predictions(benchmark: Benchmark, path: Path) -> tuple[Predictions, list[Video]]:
    """The predictions at ``path`` and the benchmark's videos, once the two are known to fit."""
    videos = benchmark.find_all()
    if benchmark.with_masks and any(video.masks is None for video in videos):
        raise DataError(f'The split {benchmark.split!r} of {benchmark.root} has no public masks.')
    predictions = open_predictions(path, benchmark.split_ids)
    _refuse_true_masks(predictions, videos)
    if benchmark.MASKS_CHOOSE_FRAMES and not benchmark.with_masks:
        videos = [_predicted_part(video, predictions) for video in videos]
    check_complete(predictions, videos, ignored=benchmark.split_ids - set(benchmark.video_ids))
    if predictions.label_sets and benchmark.PROTOCOLS == SINGLE_FRAME_PROTOCOLS:
        raise DataError(f'{path} should hold VIDEO/EXPRESSION/FRAME.png, not VIDEO/FRAME.png.')
    return predictions, videos


def open_predictions(path: Path, video_ids: Collection[str]) -> Predictions:
    """List what is at ``path``, without decoding any mask."""
    if path.is_dir():
        predictions = _index_images(path, sorted(_files_in(path)), video_ids)
        predictions.caveats = _stated_caveats(path / 'about.json')
        return predictions
    if not path.exists():
        raise DataError(f'There are no predictions at {path}.')
    if read := RECORD_READERS.get(path.suffix.lower()):
        with expecting(path, 'a list of results, each with image_id, segmentation and score'):
            return _index_records(path, read(path))
    try:
        with ZipFile(path, metadata_encoding='utf-8') as archive:
            return _index_images(path, archive.namelist(), video_ids, archive=str(path))
    except (BadZipFile, OSError, UnicodeDecodeError) as error:
        raise DataError(
            f'{path} is not a folder, a whole zip, or a .json or .pkl file ({error}).'
        ) from error


def _files_in(top: Path) -> Iterator[str]:
    for folder, inner_folders, names in walk(top, followlinks=True):
        inner_folders[:] = [each for each in inner_folders if not each.startswith('.')]
        yield from (f'{folder}/{name}' for name in names)


def _stated_caveats(path: Path) -> list[str]:
    """Submissions and refined masks say in ``about.json`` how they were made."""
    about = read_json(path) if path.is_file() else None
    caveats = about.get('caveats') if isinstance(about, dict) else None
    return list(map(str, caveats)) if isinstance(caveats, list) else []


def _index_images(
    path: Path, files: Iterable[str], video_ids: Collection[str], archive: str | None = None
) -> Predictions:
    """Other formats count only where there is no PNG, so frames and previews may lie about."""
    pngs, others = Predictions(path, archive=archive), Predictions(path, archive=archive)
    spellings = {composed(each): each for each in video_ids}
    for (outer, inner), images in _by_folder(files):
        video, track = spellings.get(outer), inner
        if holds_labels := video is None:
            video = spellings.get(inner)
            track = outer.lower() if ANNOTATOR_FOLDER.fullmatch(outer) else ''
        for found in (pngs, others):
            names = [name for name in images if name.lower().endswith('.png') == (found is pngs)]
            numbers = frame_numbers(names) if video else {}
            found.strays += [images[name] for name in names if name not in numbers]
            if numbers and holds_labels:
                found.label_sets = sorted({*found.label_sets, track})
            for name, number in numbers.items():
                key = Key(video or '', track, number)
                if found.entries.setdefault(key, images[name]) != images[name]:
                    raise DataError(
                        f'{found.entries[key]} and {images[name]} are both a prediction of {key}.'
                    )
    if not pngs.entries and others.entries:
        others.strays = pngs.strays
        return others
    if pngs.label_sets == others.label_sets:
        pngs.entries = others.entries | pngs.entries
    return pngs


def _by_folder(files: Iterable[str]) -> Iterator[tuple[tuple[str, str], dict[str, str]]]:
    """For each folder, its parent's name and its own, and the paths of its images by name."""
    folders: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        folder, _, name = file.replace('\\', '/').rpartition('/')
        if is_image_name(name):
            folders[folder][name] = file
    for folder, images in folders.items():
        *_, outer, inner = '', *composed(folder).split('/')
        yield (outer, inner), images


def _index_records(path: Path, records: Iterable[Any]) -> Predictions:
    """COCO's list of results, or the list that ``rvos-mm test --out`` writes."""
    entries, caveats = dict[Key, Candidates](), set[str]()
    for record in records:
        if 'video_id' in record:
            for key, frame in _own_frames(record, path):
                if entries.setdefault(key, frame) is not frame:
                    raise DataError(f'{path} has two predictions of {key}.')
            caveats.update(record['caveats'])
        else:
            video, number, expression = parse_image_id(record['image_id'])
            empty = Candidates(f'{record["image_id"]} in {path}')
            frame = entries.setdefault(Key(video, expression, number), empty)
            frame.scores.append(float(record['score']))
            frame.outlines.append(record['segmentation'])
    if bad := [each for each in entries.values() if not np.isfinite(each.scores).all()]:
        raise DataError(f'{bad[0].name} has a score that is not a finite number.')
    return Predictions(path, dict(entries), caveats=sorted(caveats))


def _own_frames(record: dict[str, Any], path: Path) -> Iterator[tuple[Key, Candidates]]:
    best = int(np.mean(record['scores'], axis=0).argmax())
    numbers = numbers_of_frames(record['frame_names'])
    for number, scores, masks in zip(numbers, record['scores'], record['masks'], strict=True):
        key = Key(composed(str(record['video_id'])), str(record['expression_id']), number)
        yield key, Candidates(f'{key} in {path}', scores, masks, best)


def _refuse_true_masks(predictions: Predictions, videos: Sequence[Video]) -> None:
    """The truth would get a perfect score. Links to it are recognised too, but copies are not."""
    if predictions.archive:
        return
    sources = [each for video in videos for each in (video.masks, video.unsupervised_masks) if each]
    first_masks = {_identity(source.files[0]) for source in sources if source.files}
    for entry in predictions.entries.values() if first_masks else ():
        if isinstance(entry, str) and _identity(entry) in first_masks:
            raise DataError(
                f"{predictions.path} holds the dataset's own true masks, such as {entry}. "
                "Give the folder of a model's predictions."
            )


def _identity(path: str) -> tuple[int, int]:
    try:
        status = Path(path).stat()
    except OSError as error:
        raise DataError(f'{path} cannot be read: {error.strerror}.') from error
    return status.st_dev, status.st_ino


def _predicted_part(video: Video, predictions: Predictions) -> Video:
    """The video with only the frames that have a prediction, if any has."""
    by_frame = zip(*predictions.keys_of(video).values(), strict=True)
    kept = [n for n, keys in enumerate(by_frame) if any(key in predictions.entries for key in keys)]
    return video.part(kept, video.expressions) if kept else video
