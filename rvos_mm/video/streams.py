"""Open binary files. A video is read several times, so it is copied to a temporary file."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from weakref import WeakKeyDictionary, finalize

from PIL import Image

from rvos_mm.errors import DataError, OutputError

MAX_BYTES = 64 << 30
CHUNK = 1 << 20
IMAGE_FORMATS = ('AVIF', 'BMP', 'GIF', 'JPEG', 'PNG', 'PPM', 'TIFF', 'WEBP')


class TemporaryCopy:
    """The content of an open file at ``path``, which is deleted along with this object."""

    def __init__(self, file: Any) -> None:
        given = getattr(file, 'name', None)
        self.name = given if isinstance(given, str) else 'the open file'
        try:
            self.path = Path(mkdtemp(prefix='rvos_mm-')) / '00000'
            finalize(self, _remove, self.path.parent, os.getpid())
            self._fill(file)
        except OSError as error:
            raise OutputError(
                f'Cannot copy {self.name} to a temporary file: {error.strerror or error}. '
                'If the disk is full, set TMPDIR to a folder with more room.'
            ) from error
        # The suffix decides whether Pillow or FFmpeg reads it.
        with suppress(OSError, Image.DecompressionBombError):
            with Image.open(self.path, formats=IMAGE_FORMATS) as image:
                suffix = '.jpg' if image.format == 'MPO' else f'.{image.format}'.lower()
            self.path = self.path.rename(self.path.with_suffix(suffix))

    def _fill(self, file: Any) -> None:
        with self.path.open('wb') as copy:
            while chunk := file.read(CHUNK):
                copy.write(chunk)
                if copy.tell() > MAX_BYTES:
                    raise DataError(f'{self.name} is over {MAX_BYTES >> 30} GiB. Give its path.')


_read_once: WeakKeyDictionary[Any, TemporaryCopy] = WeakKeyDictionary()


def copy_of(file: Any) -> TemporaryCopy:
    """Copy a file from its start. A pipe gives its bytes only once, so its copy is remembered."""
    if getattr(file, 'closed', False) or not isinstance(file.read(0), bytes):
        raise DataError("A video's file must be open, and in binary mode: open(path, 'rb').")
    if hasattr(file, 'seekable') and file.seekable():
        file.seek(0)
        return TemporaryCopy(file)
    if file not in _read_once:
        _read_once[file] = TemporaryCopy(file)
    return _read_once[file]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker does not own the copy
        shutil.rmtree(folder, ignore_errors=True)
