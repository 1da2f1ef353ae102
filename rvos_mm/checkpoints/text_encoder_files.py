"""Carrying a local text encoder inside a published file, since nobody else has its folder."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors.torch import save
from torch import Tensor

from rvos_mm.errors import CheckpointError
from rvos_mm.model_index import cache_dir

FILES_KEY = 'text_encoder_files'
LANGUAGE_MODEL = 'text_encoder.language_model.'

_SUFFIXES = ('.json', '.model', '.txt')  # settings and vocabularies: no code, and no pickles


def pack_text_encoder(text_encoder: Any) -> dict[str, bytes]:
    """The files of the tokenizer and the language model's settings, by name."""
    with TemporaryDirectory() as folder:
        text_encoder.tokenizer.save_pretrained(folder)
        text_encoder.language_model.config.save_pretrained(folder)
        paths = (path for path in Path(folder).iterdir() if path.suffix in _SUFFIXES)
        files = {path.name: path.read_bytes() for path in paths}
    for name in ('config.json', 'tokenizer_config.json'):
        settings = json.loads(files[name]).items()
        placeless = {k: v for k, v in settings if not k.endswith(('name_or_path', '_file'))}
        files[name] = json.dumps(placeless).encode()
    return files


def unpack_text_encoder(
    files: Mapping[str, bytes], weights: Mapping[str, Tensor], source: object
) -> Path:
    """A folder in the cache from which transformers loads that text encoder."""
    if odd := [name for name in files if Path(name).name != name or not name.endswith(_SUFFIXES)]:
        raise CheckpointError(f'{source} is refused: its text encoder has a file named {odd[0]!r}.')
    own = {
        key.removeprefix(LANGUAGE_MODEL): value.clone()  # safetensors refuses tied weights
        for key, value in weights.items()
        if key.startswith(LANGUAGE_MODEL)
    }
    files = {**files, 'model.safetensors': save(own)}
    digest = hashlib.sha256(repr(sorted(files)).encode())
    for name in sorted(files):
        digest.update(hashlib.sha256(files[name]).digest())
    folder = cache_dir() / f'text-encoder-{digest.hexdigest()[:16]}'
    try:
        if not folder.is_dir():
            _write_folder(folder, files)
    except OSError as error:
        raise CheckpointError(
            f'Cannot unpack the text encoder of {source} into {folder}: {error.strerror}. '
            'Set TORCH_HOME to a folder that can be written to.'
        ) from error
    return folder


def _write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix='.unpacking-') as scratch:
        (unfinished := Path(scratch, folder.name)).mkdir()
        for name, content in files.items():
            (unfinished / name).write_bytes(content)
        with suppress(OSError):  # another process was first
            unfinished.rename(folder)
