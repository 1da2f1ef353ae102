"""``results.json``: a video's results, and the proof of which files beside it are ours."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from rvos_mm.errors import DataError
from rvos_mm.files import as_file_name, fingerprint
from rvos_mm.masks.tracks import MaskTrack, Segmentation
from rvos_mm.video import Footage, VideoFile
from rvos_mm.video.frames import load_image
from rvos_mm.video.names import composed
from rvos_mm.visualization.video_overlay import VideoOverlay

from .staging import checksum

RESULTS_FILE = 'results.json'
FORMAT_VERSION = 1
FIRST_KEYS = {'format_version', 'video', 'settings', 'objects'}  # all that version 0.1.0 wrote


def folder_names(labels: Sequence[str]) -> list[str]:
    return [as_file_name(composed(f'{number} {label}')) for number, label in enumerate(labels)]


def describe(
    footage: Footage,
    results: Sequence[Segmentation],
    settings: Mapping[str, Any] | None,
    request: Mapping[str, Any] | None,
    checksums: Mapping[str, str],
) -> str:
    """The file's text."""
    _, height, width = results[0].masks.shape
    frames = [
        dict(name=footage.frame_name(position), time=round(time, 6))
        for position, time in enumerate(footage.times()[:-1].tolist())
    ]
    objects = [
        dict(
            text=each.text,
            folder=name,
            score=each.score,
            frame_scores=each.frame_scores.tolist(),
            boxes=each.boxes.tolist(),
            masks=each.masks.rles,
            frames_found=int(each.found.sum()),
            notes=each.notes,
        )
        for name, each in zip(folder_names([each.label for each in results]), results, strict=True)
    ]
    content = dict(
        format_version=FORMAT_VERSION,
        video=dict(source=footage.name, height=height, width=width, frames=frames),
        settings=settings,
        objects=objects,
        request=request,
        files=checksums,
    )
    return json.dumps(content | dict(checksum=_own_checksum(content)))


class EarlierResults:
    """The results in a folder, whose ``results.json`` is ours and has not been edited."""

    def __init__(self, folder: Path, content: dict[str, Any]) -> None:
        self.folder, self.content = folder, content
        self.tracks = {each['folder']: MaskTrack(each['masks']) for each in content['objects']}
        self.positions = {each['name']: i for i, each in enumerate(content['video']['frames'])}

    @classmethod
    def find(cls, folder: Path) -> 'EarlierResults | None':
        path = folder / RESULTS_FILE
        with suppress(OSError, ValueError, LookupError, TypeError):
            if path.is_file() and not path.is_symlink():
                content = json.loads(text := path.read_text(encoding='utf-8'))
                if _is_unedited(content, text):
                    return cls(folder, content)
        return None

    def answers(self, request: Mapping[str, Any]) -> bool:
        """Whether they were made for this very request, and all their files are still there."""
        return self.content.get('request') == json.loads(json.dumps(request)) and all(
            (self.folder / name).exists() for name in self.content['files']
        )

    def segmentations(self) -> list[Segmentation]:
        return [
            Segmentation(
                each['text'],
                MaskTrack(each['masks']),
                np.array(each['frame_scores']),
                each.get('notes', {}),
            )
            for each in self.content['objects']
        ]

    def is_ours(self, name: str) -> bool:
        """Whether the file of this relative path is as it was written with these results."""
        if name == RESULTS_FILE:
            return True
        if 'files' in self.content:
            return self.content['files'].get(name) == checksum(self.folder / name)
        with suppress(DataError):
            return self._matches_results(name)
        return False

    def _matches_results(self, name: str) -> bool:
        """Version 0.1.0 kept no checksums, so a file is compared with what it should show."""
        path = self.folder / name
        if path.is_symlink():
            return False
        is_older = path.stat().st_mtime_ns <= (self.folder / RESULTS_FILE).stat().st_mtime_ns
        match name.removesuffix('.png').split('/'):
            case ['overlay.mp4'] if is_older:
                return _is_our_encoding(path) and len(VideoFile(str(path))) == len(self.positions)
            case ['overlay'] if is_older and len(self.positions) == 1:
                return self._is_overlay(load_image(str(path)))
            case [kind, folder, frame] if folder in self.tracks and frame in self.positions:
                pixels = np.asarray(load_image(str(path)))
                mask = self.tracks[folder][self.positions[frame]]
                if kind == 'cutouts' and is_older and pixels.shape == (*mask.shape, 4):
                    return np.array_equal(pixels[..., 3], 255 * mask) and not pixels[~mask].any()
                return kind == 'masks' and np.array_equal(pixels, 255 * mask)
        return False

    def _is_overlay(self, image: Image.Image) -> bool:
        """An image editor would have added tags. Small frames were enlarged."""
        height, width = self.content['video']['height'], self.content['video']['width']
        return not image.info and image.size == VideoOverlay.size_for(height, width)


def _is_unedited(content: Any, text: str) -> bool:
    if content['format_version'] != FORMAT_VERSION:
        return False
    if set(content) == FIRST_KEYS:
        return json.dumps(content) == text
    return content['checksum'] == _own_checksum(content)


def _own_checksum(content: Mapping[str, Any]) -> str:
    others = {key: value for key, value in content.items() if key != 'checksum'}
    return fingerprint(json.dumps(others))


def _is_our_encoding(path: Path) -> bool:
    """x264 writes its settings into the first frame."""
    with VideoFile(str(path)).open() as stream:
        first = bytes(next(stream.container.demux(stream)))
    return all(setting in first for setting in (b' subme=2 ', b' bframes=0 ', b' crf=20.0 '))
