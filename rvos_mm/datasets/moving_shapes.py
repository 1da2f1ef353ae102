"""A seeded toy dataset in A2D-Sentences' format: shapes move, and a sentence picks one."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import av
import h5py
import numpy as np

COLORS = {
    'red': (220, 45, 45),
    'green': (45, 185, 70),
    'blue': (55, 100, 235),
    'yellow': (235, 215, 50),
    'purple': (175, 70, 215),
    'white': (235, 235, 235),
}
SHAPES = ('circle', 'square', 'triangle')
MOTIONS = {'left': (-1, 0), 'right': (1, 0), 'up': (0, -1), 'down': (0, 1)}
ANNOTATED_FRAMES = (3, 5, 7)  # count from 1, as in A2D


class Pace(NamedTuple):
    """Ranges of a shape's radius and of its step per frame, as fractions of the frame's side."""

    num_frames: int
    radius: tuple[float, float]
    speed: tuple[float, float]


PACE = Pace(num_frames=8, radius=(0.13, 0.18), speed=(0.03, 0.045))


@dataclass(frozen=True)
class MovingShape:
    """``path`` is the centre (x, y) on each frame, and ``radius`` half the width, in pixels."""

    color: str
    shape: str
    motion: str
    path: np.ndarray
    radius: float

    @property
    def sentence(self) -> str:
        return f'the {self.color} {self.shape} moving {self.motion}'

    def masks(self, size: int) -> np.ndarray:
        """(T, size, size) bool."""
        y, x = np.indices((size, size)) + 0.5
        x, y = (np.stack([x, y]) - self.path[:, :, None, None]).swapaxes(0, 1) / self.radius
        if self.shape == 'circle':
            return x**2 + y**2 <= 1
        if self.shape == 'square':
            return np.maximum(abs(x), abs(y)) <= 0.9
        return (y <= 1) & (2 * abs(x) <= 1.1 * (y + 1))


def write_moving_shapes(
    root: Path, num_train: int, num_test: int, size: int = 64, seed: int = 0
) -> None:
    """Write videos of ``size`` x ``size`` pixels into a new folder ``root``.

    A video depends only on the seed, its split and its number.
    """
    root.mkdir(parents=True)
    clips_dir = root / 'Release' / 'clips320H'
    masks_dir = root / 'text_annotations' / 'a2d_annotation_with_instances'
    clips_dir.mkdir(parents=True)
    videoset: list[tuple[object, ...]] = []
    sentences: list[tuple[object, ...]] = [('video_id', 'instance_id', 'query')]
    for split, (name, count) in enumerate({'train': num_train, 'test': num_test}.items()):
        for number in range(count):
            video = f'{name}{number:05}'
            rng = np.random.default_rng([seed, split, number])
            shapes = _draw_scene(rng, size)
            frames, masks = render(shapes, rng, size)
            write_video(clips_dir / f'{video}.mp4', frames)
            _write_masks(masks_dir / video, masks, rng)
            facts = (size, size, len(frames), len(ANNOTATED_FRAMES), split)
            videoset.append((video, 0, '00:00:00', '00:00:01', *facts))
            sentences += [(video, id_, shape.sentence) for id_, shape in enumerate(shapes)]
    _write_table(root / 'Release' / 'videoset.csv', videoset)
    _write_table(root / 'text_annotations' / 'a2d_annotation.txt', sentences)


def _draw_scene(rng: np.random.Generator, size: int) -> list[MovingShape]:
    """Two or three shapes, which differ in at least one word."""
    kinds = list(product(COLORS, SHAPES, MOTIONS))
    chosen = [kinds[i] for i in rng.choice(len(kinds), rng.integers(2, 4), replace=False)]
    return arrange(chosen, rng, size, PACE)


def arrange(
    kinds: Sequence[tuple[str, str, str]], rng: np.random.Generator, size: int, pace: Pace
) -> list[MovingShape]:
    """Place a shape of each (colour, shape, motion) so that they barely overlap."""
    while True:
        shapes = [_place(*kind, rng, size, pace) for kind in kinds]
        if all(
            np.linalg.norm(a.path - b.path, axis=1).min() > 0.9 * (a.radius + b.radius)
            for a, b in combinations(shapes, 2)
        ):
            return shapes


def _place(
    color: str, shape: str, motion: str, rng: np.random.Generator, size: int, pace: Pace
) -> MovingShape:
    radius = rng.uniform(*pace.radius) * size
    velocity = np.array(MOTIONS[motion]) * rng.uniform(*pace.speed) * size
    offsets = (np.arange(pace.num_frames) - (pace.num_frames - 1) / 2)[:, None] * velocity
    # The middle is drawn without regard to the motion, so that place is no clue to it.
    middle = rng.uniform(radius, size - radius, size=2)
    return MovingShape(color, shape, motion, middle + offsets, radius)


def render(
    shapes: list[MovingShape], rng: np.random.Generator, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Frames (T, size, size, 3), and the visible part of each shape (N, T, size, size)."""
    masks = np.stack([shape.masks(size) for shape in shapes])
    frames = np.full((*masks.shape[1:], 3), rng.integers(15, 70, size=3), dtype=np.uint8)
    for index, shape in enumerate(shapes):
        frames[masks[index]] = COLORS[shape.color] + rng.integers(-15, 16, size=3)
        masks[:index] &= ~masks[index]
    return frames, masks


def write_video(path: Path, frames: np.ndarray) -> None:
    with av.open(str(path), 'w') as container:
        # With threads or macroblock trees, x264's output varies from run to run.
        options = {'crf': '12', 'threads': '1', 'mbtree': '0'}
        stream = container.add_stream('libx264', rate=8, options=options)
        stream.codec_context.height, stream.codec_context.width = frames.shape[1:3]
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format='rgb24')))
        container.mux(stream.encode())


def _write_masks(folder: Path, masks: np.ndarray, rng: np.random.Generator) -> None:
    folder.mkdir(parents=True)
    for frame_number in ANNOTATED_FRAMES:
        # As in A2D, the order of the objects changes from frame to frame.
        ids = rng.permutation(len(masks))
        with h5py.File(folder / f'{frame_number:05}.h5', 'w') as file:
            file['instance'] = ids.astype(float)
            file['reMask'] = masks[ids, frame_number - 1].swapaxes(1, 2).astype(np.uint8)


def _write_table(path: Path, rows: list[tuple[object, ...]]) -> None:
    with path.open('w', newline='') as file:
        csv.writer(file, lineterminator='\n').writerows(rows)
