"""From a list of uint8 clips to one normalised, padded batch on the model's device."""

from collections.abc import Sequence
from typing import Any

import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from rvos_mm.errors import DataError
from rvos_mm.registry import MODELS


@MODELS.register_module()
class ClipDataPreprocessor(BaseDataPreprocessor):
    """Normalise RGB clips, then pad them with zeros at the bottom and right.

    Ground truth stays on the CPU: testing never needs it on the device.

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
        """Replace ``inputs``, B clips (T, 3, height, width), by one tensor (B, T, 3, H, W)."""
        clips: list[Tensor] = data['inputs']
        lengths, _, heights, widths = zip(*(clip.shape for clip in clips), strict=True)
        if len(set(lengths)) > 1:
            # Blank frames would enter the backbone and the scores.
            raise DataError(
                f'Clips of {sorted(set(lengths))} frames cannot share a batch. Use batch_size=1.'
            )
        divisor = self.train_size_divisor if training else self.test_size_divisor
        size = [side + -side % divisor for side in (max(heights), max(widths))]
        batch = self.mean.new_zeros(len(clips), lengths[0], 3, *size)
        for padded, clip, height, width in zip(batch, clips, heights, widths, strict=True):
            padded[..., :height, :width] = (clip.to(batch.device) - self.mean) / self.std
        for sample in data.get('data_samples', ()):
            sample.set_metainfo(dict(batch_input_shape=tuple(size)))
        return {**data, 'inputs': batch}
