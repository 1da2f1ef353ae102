"""What a checkpoint's name, link or path stands for."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urlparse

import torch

from rvos_mm.errors import CheckpointError
from rvos_mm.files import fingerprint
from rvos_mm.model_index import IndexEntry, cache_dir, model_index

Source = str | PathLike[str]

_STALLED_AFTER = 60  # seconds without a byte


class Download(NamedTuple):
    """A file that is fetched once. ``fetch`` writes it to the path that it is given."""

    link: str
    cached: Path
    fetch: Callable[[str], object]
    advice: str


def index_entry(source: Source) -> IndexEntry | None:
    """The released weights that a name or a link stands for. A file of that name comes first."""
    text, index = str(source), model_index()
    if '://' in text:
        same_file = (each for each in index.values() if each.link and _same_file(each.link, text))
        return next(same_file, None)
    entry = None if Path(text).is_file() else index.get(text)
    return entry if entry and entry.link else None


def find_download(source: Source) -> Download | None:
    """How to fetch ``source``; None unless it is a name of released weights or a URL."""
    entry = index_entry(source)
    link = entry.link if entry and entry.link else _zoo_link(str(source))
    if urlparse(link).scheme not in ('http', 'https'):
        return None
    file_id = _drive_id(link)
    if entry:
        cached = entry.cached
    elif file_id:
        cached = cache_dir() / f'drive-{fingerprint(file_id, 8)}.pth'
    else:  # different URLs often end in the same name
        cached = cache_dir() / f'{fingerprint(link, 8)}-{PurePosixPath(urlparse(link).path).name}'

    if file_id:
        fetch = partial(_from_drive, file_id)
    else:
        fetch = partial(_only_by_hand if entry else torch.hub.download_url_to_file, link)
    return Download(link, cached, fetch, _advice(link, cached, entry))


def no_such_checkpoint(path: Path) -> CheckpointError:
    """The error for a path with no file, which may have been meant as a name."""
    released = [name for name, entry in model_index().items() if entry.link]
    message = f'There is no checkpoint file at {path}.'
    if (run := path.parent.name) in released:
        message += (
            f" Train {run} first, or give the name of its authors' weights in place of this path, "
            f'as in --cfg-options load_from={run}'
        )
    elif path.name == str(path) and not path.suffix:
        message += ' No released weights have that name either; `rvos-mm models --all` lists them.'
        if similar := get_close_matches(path.name, released):
            message += f' Similar names: {", ".join(similar)}.'
    return CheckpointError(message)


def _zoo_link(source: str) -> str:
    """The URL behind the short forms with which OpenMMLab's configs name their backbones."""
    scheme, separator, name = source.partition('://')
    try:
        if separator and scheme == 'torchvision':
            from torchvision.models import get_model_weights  # takes a second to import

            return get_model_weights(name)['IMAGENET1K_V1'].url
        if separator and scheme in ('open-mmlab', 'openmmlab', 'mmcls'):
            from mmengine.runner.checkpoint import get_external_models, get_mmcls_models

            return (get_mmcls_models() if scheme == 'mmcls' else get_external_models())[name]
    except (KeyError, ValueError):
        raise CheckpointError(f'{scheme} has no weights named {name!r}.') from None
    return source


def _drive_id(link: str) -> str | None:
    from gdown.parse_url import parse_url  # only those who download pay for its import

    return parse_url(link)[0]


def _same_file(link: str, other: str) -> bool:
    """Drive has several forms of link to one file."""
    return (_drive_id(link) or link) == (_drive_id(other) or other)


def _from_drive(file_id: str, path: str) -> None:
    import gdown

    try:
        gdown.download(id=file_id, output=path, quiet=False, timeout=_STALLED_AFTER)
    except gdown.DownloadError as error:  # a quota, a private file or a cut transfer
        raise ConnectionError(str(error).partition('You may still')[0]) from error


def _only_by_hand(link: str, path: str) -> None:
    raise ConnectionError(f'{urlparse(link).hostname} allows downloads only through a browser')


def _advice(link: str, cached: Path, entry: IndexEntry | None) -> str:
    code = f' (share code {entry.share_code})' if entry and entry.share_code else ''
    lines = [
        f'  1. Download this in a browser: {link}{code}',
        f'  2. Save or move it to: {cached}',
        '  3. Run the same command again.',
    ]
    if entry:
        lines.append(f'If the link has moved, the authors list their files at {entry.homepage}')
        lines.append(f'You can also give the path of the file, with the config {entry.name}.')
    else:
        lines.append('You can also give the path of the file.')
    return '\n'.join(lines)
