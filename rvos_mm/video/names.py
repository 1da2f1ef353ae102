"""The names of frames and videos: their numbers, their order and their spelling."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from os import listdir
from pathlib import Path

from rvos_mm.errors import DataError

IMAGE_SUFFIXES = (
    *('.avif', '.bmp', '.jfif', '.jpeg', '.jpg', '.pgm'),
    *('.png', '.ppm', '.tif', '.tiff', '.webp'),
)
ANIMATION_SUFFIXES = ('.apng', '.gif')
_NUMBER = re.compile(r'\d+')


def composed(name: str) -> str:
    """The spelling by which to compare names. macOS stores é as e and an accent; others as one."""
    return unicodedata.normalize('NFC', name)


def as_spelt_on_disk(folder: Path, relative: str) -> Path:
    """``folder / relative``, with its accents spelt as in the existing file's name, if any."""
    for part in Path(relative).parts:
        if not part.isascii() and not (folder / part).exists() and folder.is_dir():
            alike = (
                each.name for each in folder.iterdir() if composed(each.name) == composed(part)
            )
            folder /= next(alike, part)
        else:
            folder /= part
    return folder


def is_image_name(file_name: str) -> bool:
    return file_name.lower().endswith(IMAGE_SUFFIXES) and not file_name.startswith('.')


def frame_number(file_name: str) -> int | None:
    """The number of an image like ``cam1_00012.jpg`` or ``00012_mask.PNG``; None for other files.

    Of several numbers it is the last one with leading zeros, or else the longest.
    """
    numbers = _NUMBER.findall(file_name) if is_image_name(file_name) else []
    if len(numbers) <= 1:
        return int(numbers[0]) if numbers else None
    padded = [digits for digits in numbers if digits[0] == '0' and len(digits) > 2]
    return int(padded[-1] if padded else max(reversed(numbers), key=len))


def frame_numbers(file_names: Iterable[str]) -> dict[str, int]:
    """The number of each numbered image among the files of one folder.

    Where the names hold several numbers and only one of them changes, that one counts the frames.
    """
    numbers = {name: _NUMBER.findall(name) for name in file_names if is_image_name(name)}
    numbers = {name: found for name, found in numbers.items() if found}
    if len(set(map(len, numbers.values()))) == 1:
        changing = [each for each in zip(*numbers.values(), strict=True) if len(set(each)) > 1]
        if len(changing) == 1:
            return dict(zip(numbers, map(int, changing[0]), strict=True))
    return {name: frame_number(name) or 0 for name in numbers}


def numbered_images(folder: Path) -> dict[int, str]:
    """The paths of a folder's numbered images, in order."""
    images: dict[int, str] = {}
    names = listdir(folder)  # noqa: PTH208  (paths would take five times as long)
    for name, number in frame_numbers(names).items():
        if number in images:
            raise DataError(f'{images[number]} and {name} beside it are both frame {number}.')
        images[number] = f'{folder}/{name}'
    return dict(sorted(images.items()))


def listed_images(folder: Path, numbers: Sequence[int]) -> list[str]:
    """The paths of the images with these numbers, all of which must be there."""
    images = numbered_images(folder)
    if not numbers:
        raise DataError(f'There are no frames to read in {folder}.')
    if missing := [number for number in numbers if number not in images]:
        more = f', and so are {len(missing) - 1} more' if missing[1:] else ''
        raise DataError(f'The frame {missing[0]:05} is missing from {folder}{more}.')
    return [images[number] for number in numbers]


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    """Sorted by name, but with 2 before 10."""
    return sorted(paths, key=lambda path: _NUMBER.sub(lambda n: n[0].zfill(32), path.stem.lower()))


def all_images(folder: Path) -> list[str]:
    """The paths of a folder's images, numbered or not, in order."""
    paths = [path for path in folder.iterdir() if is_image_name(path.name)]
    if not paths:
        raise DataError(f'{folder} holds no images ({", ".join(IMAGE_SUFFIXES)}).')
    stem, count = Counter(path.stem for path in paths).most_common(1)[0]
    if count > 1:
        raise DataError(f'{folder} has {count} images named {stem}. Keep one for each frame.')
    return list(map(str, in_natural_order(paths)))
