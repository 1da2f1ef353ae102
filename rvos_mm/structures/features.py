"""What the video and text encoders hand to the fusion stage."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class TextFeatures:
    """Encoded expressions.

    Attributes:
        words: (E, S, C).
        padding_mask: (E, S).
    """

    words: Tensor
    padding_mask: Tensor

    def __getitem__(self, expressions: slice) -> 'TextFeatures':
        return TextFeatures(self.words[expressions], self.padding_mask[expressions])
