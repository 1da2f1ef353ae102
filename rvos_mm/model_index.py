"""The released weights that ``configs/*/metafile.yml`` lists, and where they are cached."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from rvos_mm.shipped import CONFIG_DIR


class IndexEntry(NamedTuple):
    """A config that a paper gives figures for, or that released weights belong to.

    Attributes:
        name: That of the config, which also names its weights.
        figures: The paper's scores on ``dataset``, in percent.
        link: Where the authors put the weights, if they did. Several entries may share one.
        homepage: Where the authors list their links.
        share_code: What the page at ``link`` asks for.
        use: What to pick it for. Only the few that we recommend have one.
    """

    name: str
    dataset: str
    figures: dict[str, float]
    link: str | None
    homepage: str | None
    share_code: str | None
    use: str | None

    @property
    def cached(self) -> Path:
        """Where its file is kept. Entries that share one keep it under the first one's name."""
        first = next(each for each in model_index().values() if each.link == self.link)
        return cache_dir() / f'{first.name}.pth'


def cache_dir() -> Path:
    """torch's folder of downloaded checkpoints, which ``TORCH_HOME`` moves."""
    from torch.hub import get_dir  # `rvos-mm --help` must not import torch

    return Path(get_dir(), 'checkpoints').absolute()


@cache
def model_index() -> dict[str, IndexEntry]:
    """Every entry, by name."""
    files = (
        yaml.safe_load(path.read_bytes()) for path in sorted(CONFIG_DIR.glob('*/metafile.yml'))
    )
    return {
        model['Name']: _entry(model, *file['Collections'])
        for file in files
        for model in file['Models']
    }


def _entry(model: dict[str, Any], collection: dict[str, Any]) -> IndexEntry:
    result = model['Results'][0] if model['Results'] else {}
    metadata = model.get('Metadata', {})
    return IndexEntry(
        name=model['Name'],
        dataset=result.get('Dataset', ''),
        figures=result.get('Metrics', {}),
        link=model.get('Weights'),
        homepage=collection.get('Code', {}).get('URL'),
        share_code=metadata.get('Share code'),
        use=metadata.get('Pick it for'),
    )
