"""Fetching and opening a weights file. Nothing in the file is ever run."""

import re
import sys
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryDirectory
from textwrap import shorten
from typing import Any

from filelock import FileLock
from safetensors.torch import load_file

from rvos_mm.compat.safe_load import load_data_only
from rvos_mm.errors import CheckpointError

from .sources import Download, Source, find_download, no_such_checkpoint


def read_weights_file(source: Source) -> dict[str, Any]:
    """Open a torch or safetensors file, which is downloaded the first time if it is not local.

    Args:
        source: A path, a name that ``rvos-mm models`` lists, a Google Drive link, another URL,
            ``hf://OWNER/REPO/FILE`` or ``torchvision://NAME``.
    """
    if download := find_download(source):
        if download.cached.is_file():
            with suppress(CheckpointError):  # a file that does not open is fetched again
                return _open(download.cached, str(download.cached))
        return _download(download)
    text = str(source)
    path = _from_hub(text) if text.startswith('hf://') else Path(text).expanduser()
    if not path.is_file():
        raise no_such_checkpoint(path)
    return _open(path, str(path))


def _open(path: Path, name: str) -> dict[str, Any]:
    try:
        content = load_file(path) if path.suffix == '.safetensors' else load_data_only(path)
    except PermissionError as error:
        raise CheckpointError(f'{name} cannot be read: {error.strerror}.') from error
    except Exception as error:  # a damaged pickle can fail with nearly any type
        refused = isinstance(error, UnpicklingError) and re.search(r'GLOBAL (\S+)', str(error))
        if refused:
            raise CheckpointError(
                f'{name} is refused: it holds {refused[1]}, and loading that could run code.'
            ) from error
        with path.open('rb') as file:
            if file.read(256).lstrip().lower().startswith((b'<!doctype', b'<html')):
                raise CheckpointError(f'{name} is a web page, not a checkpoint.') from error
        raise CheckpointError(
            f'{name} is damaged or is not a checkpoint ({type(error).__name__}).'
        ) from error
    if not isinstance(content, dict):
        raise CheckpointError(f'{name} holds a {type(content).__name__}, not a checkpoint.')
    return content


def _download(download: Download) -> dict[str, Any]:
    """One process fetches while the others wait. Only a file that opens enters the cache."""
    cached = download.cached
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(cached.with_name(f'.{cached.name}.lock')):
            if cached.is_file():
                try:
                    return _open(cached, str(cached))
                except CheckpointError as error:
                    print(error, file=sys.stderr)
            print(f'Downloading {download.link} to {cached}', file=sys.stderr)
            with TemporaryDirectory(dir=cached.parent, prefix='.downloading-') as folder:
                download.fetch(str(fetched := Path(folder, cached.name)))
                content = _open(fetched, 'The answer')
                fetched.replace(cached)
                return content
    except (OSError, HTTPException, ValueError, CheckpointError) as error:
        raise CheckpointError(
            f'Cannot download {download.link}: {_reason(error)}.\n{download.advice}'
        ) from error


def _from_hub(source: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        owner, repository, filename = source.removeprefix('hf://').split('/', maxsplit=2)
        return Path(hf_hub_download(f'{owner}/{repository}', filename))
    except (OSError, ValueError) as error:
        raise CheckpointError(
            f'Cannot download {source}: {_reason(error)}. '
            'Download it elsewhere and give the path of the file instead.'
        ) from error


def _reason(error: Exception) -> str:
    return shorten(str(error), 300, placeholder=' [...]').rstrip('.')
