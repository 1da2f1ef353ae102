"""Whether a model tells apart two shapes whose sentences differ in one word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rvos_mm.apis import RVOSInferencer
from rvos_mm.datasets.moving_shapes import ATTRIBUTES, draw_scene, render

UNSEEN = 2  # seeds the scenes apart from those of the training and the test split


class LookAlikes(NamedTuple):
    """``frames`` (T, H, W, 3), and the two shapes' sentences and true ``masks`` (2, T, H, W)."""

    frames: np.ndarray
    sentences: list[str]
    masks: np.ndarray

    def backwards(self) -> 'LookAlikes':
        """Each shape keeps its sentence, which now names the wrong direction."""
        return LookAlikes(self.frames[::-1], self.sentences, self.masks[:, ::-1])

    def segmented_by(self, inferencer: RVOSInferencer) -> np.ndarray:
        """The predicted masks (2, T, H, W)."""
        return np.stack([each.masks for each in inferencer(self.frames, self.sentences)])


def unseen_look_alikes(differing: str, count: int, size: int) -> Iterator[LookAlikes]:
    """Videos with two shapes that differ only in one of ``ATTRIBUTES``, and often a third."""
    for number in range(count):
        rng = np.random.default_rng([list(ATTRIBUTES).index(differing), UNSEEN, number])
        shapes = draw_scene(rng, size, differing)
        frames, masks = render(shapes, rng, size)
        yield LookAlikes(frames, [shape.sentence for shape in shapes[:2]], masks[:2])


def look_alike_scores(inferencer: RVOSInferencer, count: int, size: int) -> dict[str, float]:
    """The mean IoU over both look-alikes and all frames, on ``count`` videos for each attribute."""
    videos = {name: list(unseen_look_alikes(name, count, size)) for name in ATTRIBUTES}
    videos['motion_reversed'] = [video.backwards() for video in videos['motion']]
    return {
        f'mean_iou_by_{name}': float(np.mean([_ious(video, inferencer) for video in some]))
        for name, some in videos.items()
    }


def _ious(video: LookAlikes, inferencer: RVOSInferencer) -> np.ndarray:
    predicted = video.segmented_by(inferencer)
    return (predicted & video.masks).sum(axis=(2, 3)) / (predicted | video.masks).sum(axis=(2, 3))
