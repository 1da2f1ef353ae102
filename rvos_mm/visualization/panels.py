"""A frame with its predicted mask, the true outline and a caption."""

import textwrap

import numpy as np
from PIL import Image, ImageDraw

from rvos_mm.evaluation.metrics.sample_masks import predicted_track, true_track
from rvos_mm.structures import RVOSDataSample

from .drawing import font, paint, shortened

PANEL_WIDTH = 320
CAPTION_HEIGHT = 40
PREDICTED_COLOR = (0, 235, 255)
TRUE_COLOR = (255, 140, 0)


def spread(count: int, most: int) -> list[int]:
    """Up to ``most`` evenly spread indices below ``count``."""
    return np.linspace(0, count - 1, min(most, count)).round().astype(int).tolist()


def draw_sample(frames: np.ndarray, sample: RVOSDataSample, max_frames: int) -> list[Image.Image]:
    """Panels of each expression in turn, on up to ``max_frames`` evenly spread key frames.

    Args:
        frames: (T, 3, height, width) uint8, as the model was given them.
    """
    fields, panels = sample.to_dict(), []
    for index, expression in enumerate(sample.expressions):
        predicted, true = predicted_track(fields, index), true_track(fields, expression)
        for key in spread(len(sample.key_frames), max_frames):
            frame = frames[sample.key_frames[key]]
            panels.append(draw_panel(frame, predicted[key], true[key], expression.text))
    return panels


def draw_panel(
    frame: np.ndarray, predicted: np.ndarray | None, true: np.ndarray | None, caption: str = ''
) -> Image.Image:
    """On a ``frame`` (3, H, W), tint the ``predicted`` mask cyan; outline the ``true`` orange."""
    size = PANEL_WIDTH, round(PANEL_WIDTH * frame.shape[1] / frame.shape[2])
    pixels = np.array(Image.fromarray(frame.transpose(1, 2, 0)).resize(size))
    for mask, color in ((predicted, PREDICTED_COLOR), (true, TRUE_COLOR)):
        if mask is not None:
            resized = np.array(Image.fromarray(mask).resize(size))
            paint(pixels, resized, color, line=2, tint=mask is predicted)
    if not caption:
        return Image.fromarray(pixels)

    panel = Image.new('RGB', (size[0], size[1] + CAPTION_HEIGHT), 'white')
    panel.paste(Image.fromarray(pixels))
    lines = textwrap.wrap(caption, width=44, max_lines=2, placeholder='…')
    text = '\n'.join(shortened(line, 13, PANEL_WIDTH - 4) for line in lines)
    ImageDraw.Draw(panel).text((2, size[1] + 3), text, 'black', font(13))
    return panel
