"""Writing a video's results into a folder, without harm to anything else in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from os.path import lexists
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from rvos_mm.errors import DataError, OutputError
from rvos_mm.masks.tracks import Segmentation
from rvos_mm.video import Footage, VideoLike, open_footage, write_mp4, write_prores
from rvos_mm.video.frames import save_image
from rvos_mm.visualization.video_overlay import VideoOverlay

from .results_file import RESULTS_FILE, EarlierResults, describe, folder_names
from .staging import check_not_inputs, check_writable, files_under, staging_in
from .youtube_vis import write_youtube_vis, youtube_vis_files

OUTPUTS = ('masks', 'cutouts', 'alpha', 'youtube_vis', 'overlay.mp4', 'overlay.png', RESULTS_FILE)


def save_results(
    video: VideoLike,
    results: Sequence[Segmentation],
    folder: str | PathLike[str],
    cutouts: bool = False,
    overwrite: bool = False,
    settings: Mapping[str, Any] | None = None,
    progress: bool = False,
    alpha_video: bool = False,
    youtube_vis: bool = False,
    request: Mapping[str, Any] | None = None,
) -> None:
    """Write an overlay, the masks and ``results.json``. They appear only once all are whole.

    Args:
        video: What the inferencer was given. It is read again.
        cutouts: Also write each object on each frame as a transparent PNG.
        overwrite: Replace the files of earlier results, as far as nobody has edited them.
        settings: The inferencer's, to be kept in ``results.json``.
        progress: Whether to show a bar.
        alpha_video: Also write each object as a ProRes 4444 video with alpha.
        youtube_vis: Also write the frames and masks in the format of YouTube-VIS.
        request: Plain data by which a later run can tell that it asks for the same results.
    """
    footage, folder = open_footage(video), Path(folder).expanduser()
    labels = [each.label for each in results]
    destination = Destination(folder, footage, labels, cutouts, alpha_video, youtube_vis)
    destination.replaceable_files(overwrite)
    check_results(footage, results)
    with staging_in(folder) as staging:
        _write_pictures(staging.path, footage, results, cutouts, progress)
        if alpha_video:
            _write_alpha_videos(staging.path, footage, results, progress)
        if youtube_vis:
            write_youtube_vis(staging.path / 'youtube_vis', footage, results, progress)
        text = describe(footage, results, settings, request, staging.checksums())
        (staging.path / RESULTS_FILE).write_text(text, encoding='utf-8')
        # Writing takes a while, in which a user may have edited a file.
        staging.commit(destination.replaceable_files(overwrite), record=RESULTS_FILE)


def check_results(footage: Footage, results: Sequence[Segmentation]) -> None:
    shape = (len(footage), *footage.size())
    if not results:
        raise DataError(f'There are no results to save for {footage}.')
    if others := {each.masks.shape for each in results} - {shape}:
        raise DataError(
            f'These results are not those of {footage}: its frames, height and width are {shape}, '
            f'and theirs are {others.pop()}.'
        )


@dataclass(frozen=True)
class Destination:
    """A folder, and what :func:`save_results` is about to write into it."""

    folder: Path
    footage: Footage
    labels: Sequence[str]
    cutouts: bool = False
    alpha_video: bool = False
    youtube_vis: bool = False

    def replaceable_files(self, overwrite: bool) -> list[str]:
        """The files of earlier results that are provably ours. Any other in the way is an error."""
        folder = self.folder
        check_writable(folder)
        if not (taken := [name for name in OUTPUTS if lexists(folder / name)]):
            return []
        if (earlier := EarlierResults.find(folder)) is None:
            edited = ' or was edited' if RESULTS_FILE in taken else ''
            raise OutputError(
                f'{folder / taken[-1]} exists, and is not an earlier result{edited}. '
                'Choose another folder.'
            )
        if not overwrite:
            raise OutputError(
                f'{folder} holds results. Choose another folder, or give --overwrite.'
            )
        present = files_under(folder, taken)
        ours = [name for name in present if earlier.is_ours(name)]
        check_not_inputs(folder, ours, self.footage.paths)
        if in_the_way := sorted(set(present).difference(ours) & self._places()):
            more = f', and so were {len(in_the_way) - 1} more files' if in_the_way[1:] else ''
            raise OutputError(
                f'{folder / in_the_way[0]} was added or edited after the earlier run{more}. '
                '--overwrite replaces only its own files: move yours, or choose another folder.'
            )
        return ours

    def _places(self) -> set[str]:
        """The files that will be written, and their folders."""
        names = folder_names(self.labels)
        frames = [self.footage.frame_name(position) for position in range(len(self.footage))]
        kinds = ('masks', 'cutouts') if self.cutouts else ('masks',)
        files = [f'{kind}/{name}/{each}.png' for kind in kinds for name in names for each in frames]
        files.append(_overlay_name(self.footage))
        if self.alpha_video:
            files += [f'alpha/{name}.mov' for name in names]
        if self.youtube_vis:
            files += [f'youtube_vis/{name}' for name in youtube_vis_files(self.footage)]
        folders = {Path(each) for each in {name.rpartition('/')[0] for name in files}}
        return {*files, *(path.as_posix() for each in folders for path in (each, *each.parents))}


def _write_pictures(
    folder: Path, footage: Footage, results: Sequence[Segmentation], cutouts: bool, progress: bool
) -> None:
    """The masks, the cut-outs and the overlay, in one pass over the footage."""
    labels = [each.label for each in results]
    names, overlay = folder_names(labels), VideoOverlay(labels, *footage.size())

    def overlays() -> Iterator[np.ndarray]:
        frames = tqdm(footage, 'Writing', unit='frame', disable=not progress)
        for frame, *masks in zip(frames, *(each.masks for each in results), strict=True):
            for name, mask in zip(names, masks, strict=True):
                file_name = f'{name}/{frame.name}.png'
                save_image(mask * np.uint8(255), folder / 'masks' / file_name)
                if cutouts:
                    save_image(_cut_out(frame.pixels, mask), folder / 'cutouts' / file_name)
            yield overlay.draw(frame.pixels, masks)

    path = folder / _overlay_name(footage)
    if len(footage) > 1:
        write_mp4(path, overlays(), footage)
    else:
        (only,) = overlays()
        save_image(only, path)


def _write_alpha_videos(
    folder: Path, footage: Footage, results: Sequence[Segmentation], progress: bool
) -> None:
    (folder / 'alpha').mkdir()
    for name, result in zip(folder_names([each.label for each in results]), results, strict=True):
        frames = tqdm(footage, 'Writing ProRes', unit='frame', disable=not progress)
        pictures = map(_cut_out, (frame.pixels for frame in frames), result.masks)
        write_prores(folder / f'alpha/{name}.mov', pictures, footage)


def _cut_out(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(H, W, 4) RGBA. The background is blanked, not only hidden."""
    return np.dstack([pixels * mask[..., None], mask * np.uint8(255)])


def _overlay_name(footage: Footage) -> str:
    return 'overlay.mp4' if len(footage) > 1 else 'overlay.png'
