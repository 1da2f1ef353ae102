"""A stand-in for SAM 2 to which each flat colour is a thing, so that right answers are known."""

import numpy as np

from rvos_mm.postprocessing.sam2 import Answer

SIDE = 64


def answer(mask, quality=0.95):
    return Answer(np.where(mask, 8.0, -8.0).astype(np.float32), quality if mask.any() else 0.0)


class ColourSAM:
    """Sees the red channel of square frames, in which 0 is the background.

    ``mistake(position, mask)`` may spoil a tracked mask; the blue channel holds the position.
    """

    grid = SIDE

    def __init__(self, mistake=lambda position, mask: mask, quality=0.95):
        self.mistake, self.quality = mistake, quality
        self.encoded = self.tracked = 0

    def encode(self, pixels):
        self.encoded += 1
        return pixels[..., 0], pixels[0, 0, 2]

    def things_at(self, features, x, y):
        colours, _ = features
        return [answer(colours == colours[int(y), int(x)])]

    def things_in(self, features, mask, x, y):
        return self.things_at(features, x, y)

    def outlines_of(self, features, mask):
        return self.things_at(features, *np.argwhere(mask)[0, ::-1])

    def follow(self, start, frames):
        colour = np.bincount(frames[0][0][start.logits > 0]).argmax()
        for colours, position in frames[1:]:
            self.tracked += 1
            yield answer(self.mistake(position, (colours == colour) & (colour > 0)), self.quality)
