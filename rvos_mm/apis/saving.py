"""Writing a video's results: an overlay, masks, cut-outs and JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from rvos_mm.errors import DataError, OutputError
from rvos_mm.files import as_file_name
from rvos_mm.masks.tracks import Segmentation
from rvos_mm.video import Footage, VideoLike, open_footage, write_mp4
from rvos_mm.visualization.video_overlay import VideoOverlay

FORMAT_VERSION = 1
SUMMARY = 'results.json'
OUTPUTS = ('masks', 'cutouts', 'overlay.mp4', 'overlay.png', SUMMARY)  # the summary comes last


def check_destination(folder: Path, source: str, overwrite: bool) -> None:
    """Refuse to replace anything but an earlier run's results, and those only if asked."""
    if any(each.is_file() for each in (folder, *folder.parents)):
        raise OutputError(f'{folder} cannot be a folder: a file is in its way.')
    taken = [path for name in OUTPUTS if (path := folder / name).exists()]
    if taken and not (folder / SUMMARY).exists():
        raise OutputError(f'{taken[0]} exists, and is no earlier result. Choose another folder.')
    if taken and not overwrite:
        raise OutputError(f'{folder} holds results. Choose another folder, or give --overwrite.')
    if any(Path(source).resolve().is_relative_to(path.resolve()) for path in taken):
        raise OutputError(f'The results would replace their input {source}. Choose another folder.')


def save_results(
    video: VideoLike | Footage,
    results: Sequence[Segmentation],
    folder: str | PathLike[str],
    cutouts: bool = False,
    overwrite: bool = False,
    settings: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> None:
    """Read ``video`` again, and write the files that docs/your_own_video.md lists into ``folder``.

    They appear only once all of them are whole. ``settings`` go into the JSON file.
    """
    footage, folder = open_footage(video), Path(folder)
    check_destination(folder, footage.name, overwrite)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix='.partial-', dir=folder) as name:
            staging = Path(name)
            summary = _write_pictures(staging, footage, results, cutouts, progress)
            summary |= dict(
                settings=settings, objects=list(map(_describe, _names(results), results))
            )
            (staging / SUMMARY).write_text(json.dumps(summary), encoding='utf-8')
            _move_in(staging, folder)
    except OSError as error:
        raise OutputError(f'Cannot write to {folder}: {error.strerror or error}.') from error


def _names(results: Sequence[Segmentation]) -> list[str]:
    return [as_file_name(f'{number} {each.label}') for number, each in enumerate(results)]


def _write_pictures(
    folder: Path, footage: Footage, results: Sequence[Segmentation], cutouts: bool, progress: bool
) -> dict[str, Any]:
    """Return what the summary says of the video."""
    length, height, width = results[0].masks.shape
    names, overlay = _names(results), VideoOverlay([each.label for each in results], height, width)
    frames: list[dict[str, Any]] = []

    def overlays() -> Iterator[np.ndarray]:
        for index, frame in enumerate(tqdm(footage, 'Writing', length, disable=not progress)):
            if index >= length or frame.pixels.shape[:2] != (height, width):
                raise DataError(f'These results are not those of {footage.name}.')
            masks = [each.masks[index] for each in results]
            for name, mask in zip(names, masks, strict=True):
                alpha = np.ascontiguousarray(mask) * np.uint8(255)
                _save_png(alpha, folder / 'masks' / name / f'{frame.name}.png')
                if cutouts:  # the background is blanked, not only hidden
                    pixels = np.dstack([frame.pixels * mask[..., None], alpha])
                    _save_png(pixels, folder / 'cutouts' / name / f'{frame.name}.png')
            frames.append(dict(name=frame.name, time=round(frame.time, 6)))
            yield overlay.draw(frame.pixels, masks)

    if length == 1:
        (only,) = overlays()
        _save_png(only, folder / 'overlay.png')
    else:
        write_mp4(folder / 'overlay.mp4', overlays(), footage)
    if len(frames) != length:
        raise DataError(f'These results are not those of {footage.name}.')
    video = dict(source=footage.name, height=height, width=width, frames=frames)
    return dict(format_version=FORMAT_VERSION, video=video)


def _save_png(pixels: np.ndarray, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1)


def _describe(name: str, result: Segmentation) -> dict[str, Any]:
    return dict(
        text=result.text,
        folder=name,
        score=result.score,
        frame_scores=result.frame_scores.tolist(),
        boxes=result.boxes.tolist(),
        masks=result.masks.rles,
    )


def _move_in(staging: Path, folder: Path) -> None:
    """The summary leaves first and comes last, so it never stands beside another run's files."""
    for name in reversed(OUTPUTS):
        if (folder / name).exists():
            (folder / name).rename(staging / f'replaced-{name}')
    for name in OUTPUTS:
        if (staging / name).exists():
            (staging / name).rename(folder / name)
