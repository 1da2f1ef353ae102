"""A frame with its predicted mask, the true outline and a caption."""

import textwrap
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from rvos_mm.structures import RVOSDataSample

from .drawing import font, paint, shortened

PANEL_WIDTH = 320
CAPTION_HEIGHT = 40
PREDICTED_COLOR = (0, 235, 255)
TRUE_COLOR = (255, 140, 0)


def spread(count: int, most: int) -> list[int]:
    """Up to ``most`` evenly spread indices below ``count``."""
    return np.linspace(0, count - 1, min(most, count)).round().astype(int).tolist()


def draw_sample(sample: RVOSDataSample, max_frames: int) -> list[Image.Image]:
    """Panels of each expression of a test sample, on up to ``max_frames`` evenly spread frames."""
    keys = spread(len(sample.key_frames), max_frames)
    by_frame = [draw_key_frame(sample, key, range(len(sample.expressions))) for key in keys]
    return [panel for panels in zip(*by_frame, strict=True) for panel in panels]


def draw_key_frame(
    sample: RVOSDataSample, key: int, expressions: Iterable[int], captions: bool = True
) -> list[Image.Image]:
    """A panel for each of the ``expressions``, with the truth if the video has it."""
    video, panels = sample.video, []
    assert video.frames is not None
    (frame,) = video.frames.read([video.key_frames[key]])
    truth = video.masks.frame(key) if video.masks else None
    for index in expressions:
        expression, predicted = sample.expressions[index], sample.predicted_masks(index)[key]
        true = None if truth is None else truth.mask(expression.object_ids)
        panels.append(draw_panel(frame, predicted, true, expression.text if captions else ''))
    return panels


def draw_panel(
    frame: np.ndarray, predicted: np.ndarray | None, true: np.ndarray | None, caption: str = ''
) -> Image.Image:
    """On a ``frame`` (H, W, 3), tint the ``predicted`` mask cyan; outline the ``true`` orange."""
    size = PANEL_WIDTH, round(PANEL_WIDTH * frame.shape[0] / frame.shape[1])
    pixels = np.array(Image.fromarray(frame).resize(size))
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
