"""Several objects on a user's video, with a legend."""

from collections.abc import Sequence
from itertools import cycle, islice

import cv2
import numpy as np
from PIL import Image, ImageDraw

from .drawing import Color, font, paint, shortened

COLORS: tuple[Color, ...] = (
    *((0, 220, 255), (255, 70, 160), (255, 210, 0), (90, 235, 90), (255, 130, 30)),
    *((170, 120, 255), (255, 60, 60), (60, 120, 255), (200, 255, 190), (255, 255, 255)),
)
SMALLEST_SIDE = 240  # a smaller video is enlarged, so that the legend can be read


class VideoOverlay:
    """Draws the masks of the objects named ``labels`` on frames of one size."""

    def __init__(self, labels: Sequence[str], height: int, width: int) -> None:
        self.size = self.size_for(height, width)
        self.colors = list(islice(cycle(COLORS), len(labels)))
        self.line = max(1, round(min(self.size) / 300))
        self.legend = self._draw_legend(labels)

    @staticmethod
    def size_for(height: int, width: int) -> tuple[int, int]:
        """The overlay's width and height."""
        longer = max(height, width)
        scale = 1 if longer >= SMALLEST_SIDE else 2 * SMALLEST_SIDE // longer
        return width * scale, height * scale

    def draw(self, frame: np.ndarray, masks: Sequence[np.ndarray]) -> np.ndarray:
        """``frame`` is (H, W, 3) RGB, and each mask (H, W) bool."""
        pixels = cv2.resize(frame, self.size)
        for mask, color in zip(masks, self.colors, strict=True):
            resized = cv2.resize(mask.view(np.uint8), self.size, interpolation=cv2.INTER_NEAREST)
            paint(pixels, resized, color, self.line)
        corner = pixels[: self.legend.height, : self.legend.width]
        picture = Image.fromarray(corner)
        picture.paste(self.legend, mask=self.legend)
        corner[:] = np.asarray(picture)
        return pixels

    def _draw_legend(self, labels: Sequence[str]) -> Image.Image:
        width, height = self.size
        step = max(8, min(max(18, min(self.size) // 18), height // (len(labels) + 1)))
        size, margin = round(0.68 * step), step // 3
        lines = [shortened(label, size, width - step - 3 * margin) for label in labels]
        longest = round(max(font(size).getlength(line) for line in lines))
        right, bottom = 2 * margin + step + longest, margin + step * len(lines)
        legend = Image.new('RGBA', (right + margin, bottom + margin))
        pen = ImageDraw.Draw(legend)
        pen.rounded_rectangle((margin, margin, *legend.size), margin, fill=(0, 0, 0, 170))
        for row, (line, color) in enumerate(zip(lines, self.colors, strict=True)):
            y = 1.5 * margin + (row + 0.5) * step
            pen.circle((margin + 0.55 * step, y), 0.25 * step, color)
            pen.text((margin + 1.1 * step, y), line, 'white', font(size), anchor='lm')
        return legend
