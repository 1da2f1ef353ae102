"""Generated clips in which each pixel is labelled with its shape's colour, shape and motion."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rvos_mm.datasets.moving_shapes import ATTRIBUTES, PACE, Pace, draw_scene, render
from rvos_mm.registry import MODELS, build_part

CLASSES = [1 + len(words) for words in ATTRIBUTES.values()]  # 0 is the background


class LabelledClips:
    """Draws ever new pairs of frames of ``size`` pixels, normalised for the config ``model``."""

    def __init__(self, model: Mapping[str, Any], size: int, pace: Pace = PACE) -> None:
        self.preprocessor = build_part(MODELS, model['data_preprocessor'])
        self.size = size
        self.pace = pace._replace(num_frames=2)
        self.rng = np.random.default_rng(0)

    def batch(self, count: int) -> tuple[Tensor, Tensor]:
        """Clips (B, 3, T, H, W), and each pixel's class by each attribute (B, T, H, W, 3)."""
        frames, labels = zip(*(self._clip() for _ in range(count)), strict=True)
        return self.preprocessor(dict(inputs=frames))['inputs'].transpose(1, 2), torch.stack(labels)

    def _clip(self) -> tuple[Tensor, Tensor]:
        shapes = draw_scene(self.rng, self.size, pace=self.pace)
        frames, masks = render(shapes, self.rng, self.size)
        labels = np.zeros((*masks.shape[1:], len(ATTRIBUTES)), dtype=np.int64)
        for shape, mask in zip(shapes, masks, strict=True):
            labels[mask] = classes_of(shape.kind)
        return torch.from_numpy(frames).permute(0, 3, 1, 2), torch.from_numpy(labels)


def classes_of(kind: tuple[str, ...]) -> list[int]:
    return [1 + words.index(word) for words, word in zip(ATTRIBUTES.values(), kind, strict=True)]


def cell_shares(labels: Tensor, cells: int) -> list[Tensor]:
    """For each attribute, each class's share (B, T, cells, cells, classes) of each cell."""
    side = labels.shape[2] // cells
    pixels = labels.unflatten(3, (cells, side)).unflatten(2, (cells, side)).transpose(3, 4)
    return [
        torch.zeros(*pixels.shape[:4], count).scatter_add(
            -1, each, torch.tensor(side**-2).expand(each.shape)
        )
        for each, count in zip(pixels.flatten(4, 5).unbind(-1), CLASSES, strict=True)
    ]
