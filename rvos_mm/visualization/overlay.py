"""A predicted mask on its frame, with the true outline and a caption."""

import textwrap
from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rvos_mm.evaluation.metrics.sample_masks import predicted_track, true_track
from rvos_mm.structures import RVOSDataSample

PANEL_WIDTH = 320
CAPTION_HEIGHT = 40
GAP = 6
PREDICTED_COLOR = (0, 235, 255)
TRUE_COLOR = (255, 140, 0)


def draw_sample(frames: np.ndarray, sample: RVOSDataSample, max_frames: int) -> list[Image.Image]:
    """Panels of each expression in turn, on up to ``max_frames`` evenly spread key frames.

    Args:
        frames: (T, 3, height, width) uint8, as the model was given them.
    """
    fields = sample.to_dict()
    num_keys = len(sample.key_frames)
    shown = np.linspace(0, num_keys - 1, min(max_frames, num_keys)).round().astype(int)
    panels = []
    for index, expression in enumerate(sample.expressions):
        predicted, true = predicted_track(fields, index), true_track(fields, expression)
        for key in shown:
            frame = frames[sample.key_frames[key]].transpose(1, 2, 0)
            panels.append(draw_panel(frame, predicted[key], true[key], expression.text))
    return panels


def draw_panel(
    frame: np.ndarray, predicted: np.ndarray, true: np.ndarray, caption: str
) -> Image.Image:
    """On an RGB ``frame``, tint the ``predicted`` mask cyan and outline the ``true`` one orange."""
    size = PANEL_WIDTH, round(PANEL_WIDTH * frame.shape[0] / frame.shape[1])
    pixels = np.array(Image.fromarray(frame).resize(size))
    predicted, true = (np.array(Image.fromarray(mask).resize(size)) for mask in (predicted, true))
    pixels[predicted] = 0.65 * pixels[predicted] + 0.35 * np.array(PREDICTED_COLOR)
    for mask, color, thickness in ((true, TRUE_COLOR, 1), (predicted, PREDICTED_COLOR, 2)):
        contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        cv2.drawContours(pixels, contours, -1, color, thickness)

    panel = Image.new('RGB', (size[0], size[1] + CAPTION_HEIGHT), 'white')
    panel.paste(Image.fromarray(pixels))
    lines = '\n'.join(textwrap.wrap(caption, width=44, max_lines=2, placeholder='...'))
    ImageDraw.Draw(panel).text((2, size[1] + 3), lines, 'black', ImageFont.load_default(14))
    return panel


def tile(panels: Sequence[Image.Image], columns: int) -> Image.Image:
    """Arrange pictures in rows."""
    width = max(panel.width for panel in panels) + GAP
    height = max(panel.height for panel in panels) + GAP
    rows = -(-len(panels) // columns)
    sheet = Image.new('RGB', (columns * width + GAP, rows * height + GAP), 'white')
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        sheet.paste(panel, (GAP + column * width, GAP + row * height))
    return sheet
