"""NEG's ways of reading several expressions of one object as one (section 3.2).

Each module takes the features of E expressions and the sizes of the G consecutive groups that
they form, and returns the features of G expressions.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from rvos_mm.errors import DataError
from rvos_mm.registry import MODELS
from rvos_mm.structures import TextFeatures


@MODELS.register_module()
class TokenConcat(BaseModule):
    """MRE Concat (Eq. 3): one long sequence of tokens, and the mean of the sentences.

    Each expression keeps its own positions, so their order does not matter.
    """

    def forward(self, text: TextFeatures, group_sizes: Sequence[int]) -> TextFeatures:
        return TextFeatures(
            words=_by_group(text.words, group_sizes).flatten(1, 2),
            positions=_by_group(text.positions, group_sizes).flatten(1, 2),
            padding_mask=_by_group(text.padding_mask, group_sizes, filler=True).flatten(1, 2),
            sentences=_mean_sentences(text, group_sizes),
        )


class _LearnedFusion(BaseModule):
    """The branch ``Norm(Dropout(MLP(x)))`` of Eq. 5.

    Args:
        initial_gain: Of the norm. At 0, fine-tuning starts from the pre-trained function.

    Attributes:
        untrained: Whether the last checkpoint that was loaded for testing lacked this module.
    """

    def __init__(
        self,
        in_channels: int,
        embed_dims: int,
        feedforward_channels: int = 2048,
        dropout: float = 0.1,
        initial_gain: float = 0.0,
        init_cfg: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.branch = nn.Sequential(
            nn.Linear(in_channels, feedforward_channels),
            nn.ReLU(),
            nn.Linear(feedforward_channels, embed_dims),
            nn.Dropout(dropout),
            norm := nn.LayerNorm(embed_dims),
        )
        nn.init.constant_(norm.weight, initial_gain)
        self.untrained = False

    def adapt_weights(self, weights: dict[str, Tensor], fine_tuning: bool) -> str | None:
        """Let a checkpoint lack all of the fusion, though not a part of it."""
        self.untrained = not weights and not fine_tuning
        if weights:
            return None
        weights.update(self.state_dict())
        return 'it is not in the checkpoint, and is untrained'


@MODELS.register_module()
class TokenFusion(_LearnedFusion):
    """NEG (Eqs. 4 and 5) on concatenated tokens: groups of any size, in any order.

    The MLP sees one token at a time, so the expressions meet only in the attention that follows.
    """

    def __init__(self, embed_dims: int = 256, **kwargs: Any) -> None:
        super().__init__(embed_dims, embed_dims, **kwargs)
        self.concat = TokenConcat()

    def forward(self, text: TextFeatures, group_sizes: Sequence[int]) -> TextFeatures:
        text = self.concat(text, group_sizes)
        return replace(text, words=text.words + self.branch(text.words))


@MODELS.register_module()
class ChannelFusion(_LearnedFusion):
    """NEG on concatenated channels: the MLP mixes the i-th tokens of up to ``group_size`` texts.

    Its result is added to the first expression, so their order matters.
    """

    def __init__(self, embed_dims: int = 256, group_size: int = 2, **kwargs: Any) -> None:
        super().__init__(group_size * embed_dims, embed_dims, **kwargs)
        self.group_size = group_size

    def forward(self, text: TextFeatures, group_sizes: Sequence[int]) -> TextFeatures:
        if (spare := self.group_size - max(group_sizes)) < 0:
            raise DataError(
                f'ChannelFusion reads at most {self.group_size} expressions of one object, '
                f'but was given {max(group_sizes)}.'
            )
        words = _by_group(text.words.masked_fill(text.padding_mask[..., None], 0), group_sizes)
        stacked = F.pad(words, (0, 0, 0, 0, 0, spare)).transpose(1, 2).flatten(2)
        return TextFeatures(
            words=words[:, 0] + self.branch(stacked),
            positions=_by_group(text.positions, group_sizes)[:, 0],
            padding_mask=_by_group(text.padding_mask, group_sizes, filler=True).all(dim=1),
            sentences=_mean_sentences(text, group_sizes),
        )


def _by_group(rows: Tensor, group_sizes: Sequence[int], filler: float = 0) -> Tensor:
    """(E, ...) to (G, members of the largest group, ...)."""
    return pad_sequence(list(rows.split(list(group_sizes))), batch_first=True, padding_value=filler)


def _mean_sentences(text: TextFeatures, group_sizes: Sequence[int]) -> Tensor:
    return torch.stack([group.mean(dim=0) for group in text.sentences.split(list(group_sizes))])
