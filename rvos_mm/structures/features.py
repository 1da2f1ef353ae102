"""What the video and text encoders hand to the fusion stage."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class VideoFeatures:
    """The backbone's view of the key frames. No text has touched it.

    Attributes:
        levels: Maps (B, K, C, h, w), finest first.
        padding_mask: (B, H, W).
    """

    levels: tuple[Tensor, ...]
    padding_mask: Tensor

    def __getitem__(self, clips: list[int]) -> 'VideoFeatures':
        """Pick clips, with repeats, so that each expression has its own row."""
        return VideoFeatures(tuple(level[clips] for level in self.levels), self.padding_mask[clips])

    def of_frames(self, frames: slice) -> 'VideoFeatures':
        return VideoFeatures(tuple(level[:, frames] for level in self.levels), self.padding_mask)

    @property
    def image_sizes(self) -> Tensor:
        """(B, 2) width and height of each clip without its padding."""
        content = ~self.padding_mask
        return torch.stack([content[:, 0].sum(dim=1), content[:, :, 0].sum(dim=1)], dim=1)


def padding_of(feature_map: Tensor, padding_mask: Tensor) -> Tensor:
    """Resize ``padding_mask`` (B, H, W) to the cells of ``feature_map`` (..., h, w)."""
    return F.interpolate(padding_mask[:, None].float(), feature_map.shape[-2:])[:, 0].bool()


@dataclass(frozen=True)
class TextFeatures:
    """Encoded expressions.

    Attributes:
        words: (E, S, C).
        positions: (E, S, C), added to the words where they serve as keys.
        padding_mask: (E, S).
        sentences: (E, C).
    """

    words: Tensor
    positions: Tensor
    padding_mask: Tensor
    sentences: Tensor

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, expressions: slice) -> 'TextFeatures':
        return TextFeatures(*(field[expressions] for field in vars(self).values()))
