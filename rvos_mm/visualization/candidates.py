"""All of a model's candidates for one expression, and how alike their kernels are."""

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib import colormaps
from PIL import Image
from torch import Tensor

from .panels import draw_panel


def absolute_cosines(kernels: Tensor) -> Tensor:
    """(..., Q, Q) between the queries of ``kernels`` (..., Q, D)."""
    directions = F.normalize(kernels, dim=-1)
    return (directions @ directions.mT).abs()


def mean_similarity(kernels: Tensor) -> Tensor:
    """(...) the mean of :func:`absolute_cosines` over pairs of different queries."""
    others = ~torch.eye(kernels.shape[-2], dtype=torch.bool, device=kernels.device)
    return absolute_cosines(kernels)[..., others].mean(dim=-1)


def draw_candidates(
    frame: np.ndarray, masks: Tensor, scores: Tensor, kernels: Tensor, text: str
) -> list[Image.Image]:
    """Panels of the frame, of the kernels' similarity, and of each candidate, the best first.

    Args:
        frame: (H, W, 3) uint8.
        masks, scores, kernels: (Q, H, W) bool, (Q,) and (Q, D).
    """
    order = scores.argsort(descending=True)
    colors = colormaps['viridis'](absolute_cosines(kernels[order]).cpu().numpy(), bytes=True)
    side = min(frame.shape[:2])
    heat = Image.new('RGB', (frame.shape[1], frame.shape[0]), 'white')
    heat.paste(Image.fromarray(colors).resize((side, side), Image.Resampling.NEAREST))
    mean = mean_similarity(kernels)
    caption = f'|cosine| of the kernels, in this order: 0 is purple, 1 yellow, the mean {mean:.2f}'
    return [
        draw_panel(frame, None, None, text),
        draw_panel(np.asarray(heat), None, None, caption),
        *(
            draw_panel(frame, masks[i].cpu().numpy(), None, f'query {i}: score {scores[i]:.3f}')
            for i in order.tolist()
        ),
    ]
