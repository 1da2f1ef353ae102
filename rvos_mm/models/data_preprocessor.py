"""From a list of uint8 clips to one normalised, padded batch on the model's device."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from rvos_mm.errors import DataError
from rvos_mm.registry import MODELS
from rvos_mm.structures import RVOSDataSample


@MODELS.register_module()
class ClipDataPreprocessor(BaseDataPreprocessor):
    """Normalise RGB clips, then pad them with zeros at the bottom and right.

    Args:
        train_size_divisor, test_size_divisor: The padded height and width are multiples of it.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        mean: Sequence[float] = (123.675, 116.28, 103.53),
        std: Sequence[float] = (58.395, 57.12, 57.375),
        train_size_divisor: int = 1,
        test_size_divisor: int = 1,
    ) -> None:
        super().__init__()
        self.train_size_divisor = train_size_divisor
        self.test_size_divisor = test_size_divisor
        self.register_buffer('mean', torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer('std', torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        """Replace ``inputs``, B clips (T, 3, height, width), by one tensor (B, T, 3, H, W).

        If a test video comes as a stream of frames, each clip becomes a stream of (3, H, W).
        """
        clips, samples = data['inputs'], data.get('data_samples', ())
        divisor = self.train_size_divisor if training else self.test_size_divisor
        if not all(isinstance(clip, Tensor) for clip in clips):
            streams = [self._stream(*each, divisor) for each in zip(clips, samples, strict=True)]
            return {**data, 'inputs': streams}

        lengths, _, heights, widths = zip(*(clip.shape for clip in clips), strict=True)
        if len(set(lengths)) > 1:
            # Blank frames would enter the backbone and the scores.
            raise DataError(
                f'Clips of {sorted(set(lengths))} frames cannot share a batch. Use batch_size=1.'
            )
        size = _padded_size((max(heights), max(widths)), divisor)
        for sample in samples:
            sample.set_metainfo(dict(batch_input_shape=size))
        batch = [self._normalised(clip, size) for clip in clips]
        return {**data, 'inputs': torch.stack(batch)}

    def _stream(
        self, frames: Iterable[Tensor], sample: RVOSDataSample, divisor: int
    ) -> Iterator[Tensor]:
        size = _padded_size(sample.img_shape, divisor)
        sample.set_metainfo(dict(batch_input_shape=size))
        return (self._normalised(frame, size) for frame in frames)

    def _normalised(self, frames: Tensor, size: Sequence[int]) -> Tensor:
        """(..., 3, height, width) as floats of the padded ``size``."""
        *leading, height, width = frames.shape
        padded = self.mean.new_zeros(*leading, *size)
        padded[..., :height, :width] = (frames.to(padded.device) - self.mean) / self.std
        return padded


def _padded_size(size: Sequence[int], divisor: int) -> tuple[int, ...]:
    return tuple(side + -side % divisor for side in size)
