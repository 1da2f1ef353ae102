"""mmengine's ``init_cfg=dict(type='Pretrained')`` only warns of layers that it leaves random."""

from typing import Any

from torch import nn

from rvos_mm.registry import WEIGHT_INITIALIZERS

from .files import read_weights_file
from .strict import load_strictly


@WEIGHT_INITIALIZERS.register_module('Pretrained')
class StrictPretrainedInit:
    """Fills every weight of a module from the keys under ``prefix``. The file may hold more."""

    def __init__(self, checkpoint: str, prefix: str = '', map_location: str = 'cpu') -> None:
        self.source = checkpoint
        self.prefix = f'{prefix.removesuffix(".")}.' if prefix else ''

    def __call__(self, module: nn.Module) -> None:
        content = read_weights_file(self.source)
        weights = {
            key.removeprefix(self.prefix): value
            for key, value in content.get('state_dict', content).items()
            if key.startswith(self.prefix)
        }
        allowed = {'extra': ['*'], 'missing': ['*.num_batches_tracked']}
        load_strictly(module, weights, self.source, allowed, 'It is named by an init_cfg.')


def pretrained_source(init_cfg: Any) -> str | None:
    """The file that an ``init_cfg`` names, for the backbones, which load in their own way."""
    entries = init_cfg if isinstance(init_cfg, list) else [init_cfg or {}]
    return next((each['checkpoint'] for each in entries if 'checkpoint' in each), None)
