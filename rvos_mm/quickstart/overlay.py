"""The quickstart's moving picture."""

from itertools import repeat
from pathlib import Path

from PIL import Image

from rvos_mm.apis import RVOSInferencer
from rvos_mm.datasets.moving_shapes import ATTRIBUTES, FRAME_RATE
from rvos_mm.visualization import draw_panel, save_picture, tile

from .look_alikes import unseen_look_alikes

VIDEOS_PER_ROW = 2


def save_overlay(inferencer: RVOSInferencer, size: int, path: Path) -> None:
    """An animated PNG of the first look-alikes of each attribute, whatever their scores."""
    films: list[list[Image.Image]] = []
    for differing in ATTRIBUTES:
        for video in unseen_look_alikes(differing, VIDEOS_PER_ROW, size):
            tracks = zip(video.sentences, video.segmented_by(inferencer), video.masks, strict=True)
            for sentence, predicted, true in tracks:
                films.append([*map(draw_panel, video.frames, predicted, true, repeat(sentence))])
    first, *others = (tile(panels, 2 * VIDEOS_PER_ROW) for panels in zip(*films, strict=True))
    save_picture(first, path, append_images=others, duration=2000 / FRAME_RATE, loop=0)
