"""Fetching and opening a weights file. Nothing in the file is ever run."""

import hashlib
import re
from os import PathLike
from pathlib import Path, PurePosixPath
from pickle import UnpicklingError
from typing import Any
from urllib.parse import urlparse

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torchvision.models import get_model_weights

from rvos_mm.compat.safe_load import load_data_only
from rvos_mm.errors import CheckpointError

Source = str | PathLike[str]


def read_weights_file(source: Source) -> dict[str, Any]:
    """Open a torch or safetensors file given as a path, a URL or ``hf://OWNER/REPO/FILE``."""
    path = _fetch(str(source))
    if not path.is_file():
        raise CheckpointError(f'There is no checkpoint file at {path}.')
    try:
        content = load_file(path) if path.suffix == '.safetensors' else load_data_only(path)
    except Exception as error:  # a damaged pickle can fail with nearly any type
        refused = isinstance(error, UnpicklingError) and re.search(r'GLOBAL (\S+)', str(error))
        if refused:
            raise CheckpointError(
                f'{path} is refused: it holds {refused[1]}, and loading that could run code.'
            ) from error
        raise CheckpointError(
            f'{path} is damaged or is not a checkpoint ({type(error).__name__}).'
        ) from error
    if not isinstance(content, dict):
        raise CheckpointError(f'{path} holds a {type(content).__name__}, not a checkpoint.')
    return content


def _fetch(source: str) -> Path:
    """The local path of ``source``, downloading it into a cache the first time."""
    try:
        if source.startswith('torchvision://'):  # as mmdet's configs name their ResNets
            source = get_model_weights(source.partition('://')[2])['IMAGENET1K_V1'].url
        url = urlparse(source)
        if url.scheme == 'hf':
            repository, _, filename = url.path.lstrip('/').partition('/')
            return Path(hf_hub_download(f'{url.netloc}/{repository}', filename))
        if url.scheme in ('http', 'https'):
            # Different URLs often end in the same name.
            name = (
                f'{hashlib.sha256(source.encode()).hexdigest()[:8]}-{PurePosixPath(url.path).name}'
            )
            path = Path(torch.hub.get_dir(), 'checkpoints', name)
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                torch.hub.download_url_to_file(source, str(path))
            return path
    except (OSError, ValueError) as error:
        raise CheckpointError(
            f'Cannot download {source}: {str(error).splitlines()[0]}. '
            'Download it elsewhere and give the path of the file instead.'
        ) from error
    return Path(source).expanduser()
