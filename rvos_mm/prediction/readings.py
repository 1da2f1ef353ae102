"""The ways to read several expressions of one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Self

import torch
from torch import Tensor

from rvos_mm.errors import ConfigError
from rvos_mm.structures import TextFeatures

from .network import Network
from .options import PredictOptions

Group = Sequence[str]


@dataclass(frozen=True)
class Readings:
    """The E texts that the network decodes for G objects. An object's readings compete for it.

    Attributes:
        text: The readings, object after object.
        counts: How many each object has.
    """

    text: TextFeatures
    counts: list[int]

    @classmethod
    def of(cls, groups: Sequence[Group], network: Network, options: PredictOptions) -> Self:
        """Encode each object's group of sentences as ``options.groups`` says."""
        can_fuse = network.expression_fusion is not None
        if options.groups == 'fuse' and not can_fuse:
            raise ConfigError("test_cfg.groups='fuse' needs a model with an expression_fusion.")
        readings: list[list[Group]]
        if options.groups == 'join':
            readings = [[[' '.join(group)]] for group in groups]
        elif options.groups == 'rank' or not can_fuse:
            readings = [[[sentence] for sentence in group] for group in groups]
        else:
            readings = [[group] for group in groups]
        text = network.encode_text(list(chain(*readings)), options.text_as_written)
        return cls(text, list(map(len, readings)))

    def most_confident(self, mean_scores: Tensor) -> Tensor:
        """(G,) each object's reading that has the best track, by the ``mean_scores`` (E, Q)."""
        confidence = mean_scores.amax(dim=1)
        bounds = pairwise(accumulate(self.counts, initial=0))
        return torch.stack([start + confidence[start:end].argmax() for start, end in bounds])
