"""Which videos a user means by some paths, and a name of its own for each."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from rvos_mm.errors import DataError

from .names import ANIMATION_SUFFIXES, composed, in_natural_order, is_image_name

VIDEO_SUFFIXES = (
    *('.3gp', '.asf', '.avi', '.dv', '.flv', '.h264', '.hevc', '.m2ts', '.m4v', '.mkv', '.mov'),
    *('.mp4', '.mpeg', '.mpg', '.mts', '.mxf', '.ogv', '.ts', '.vob', '.webm', '.wmv', '.y4m'),
    *ANIMATION_SUFFIXES,
)


def videos_in(path: Path, is_output: Callable[[Path], bool]) -> list[Path]:
    """The video files and folders of frames in ``path``, or none if it is one video itself.

    A folder is one video if it holds more images than videos. An image that is named after a
    video is that video's thumbnail, and does not count.
    """
    if not path.is_dir():
        return []
    entries = sorted(each for each in path.iterdir() if not each.name.startswith('.'))
    files = [each for each in entries if each.suffix.lower() in VIDEO_SUFFIXES]
    stems = {each.stem for each in files}
    images = [each for each in entries if is_image_name(each.name) and each.stem not in stems]
    if len(images) > len(files):
        return []
    folders = [each for each in entries if _holds_frames(each) and not is_output(each)]
    return in_natural_order(dict.fromkeys(files + folders))


def name_videos(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each after its file, and also after its folder and suffix where two would be alike."""
    paths = list({path.resolve(): path for path in paths}.values())
    counts = Counter(video_name(path).casefold() for path in paths)
    named: dict[str, Path] = {}
    taken: dict[str, Path] = {}
    for path in paths:
        name = video_name(path)
        if counts[name.casefold()] > 1:
            name = '-'.join(filter(None, [video_name(path.parent), name, path.suffix[1:]]))
        if (other := taken.setdefault(name.casefold(), path)) != path:
            raise DataError(f'{other} and {path} would share their results. Rename one of them.')
        named[name] = path
    return named


def video_name(path: Path) -> str:
    """A name that serves for a folder, and in a table."""
    name = path.resolve().name if path.is_dir() else path.stem
    printable = ''.join(each if each.isprintable() else ' ' for each in composed(name))
    return printable.strip('. ') or 'video'


def _holds_frames(path: Path) -> bool:
    return path.is_dir() and any(is_image_name(each.name) for each in path.glob('*'))
