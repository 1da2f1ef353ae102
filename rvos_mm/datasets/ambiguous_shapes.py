"""A seeded toy dataset in Ref-YouTube-VOS' format, in which one expression is never enough.

Four shapes share two colours and two motions, so "the red one" and "the one moving left" each
fit two of them, and only the pair picks one.
"""

import json
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from .moving_shapes import COLORS, MOTIONS, SHAPES, Pace, arrange, make_marked_folder, render

PACE = Pace(num_frames=2, radius=(0.12, 0.15), speed=(0.08, 0.11))
BY_COLOR, BY_MOTION = 'the {color} one', 'the one moving {motion}'
SPLITS = ('pretrain', 'train', 'valid')

# Each shape's colour and motion, and the forms of the expressions that each shape gets.
Scene = tuple[list[tuple[str, str]], list[str]]


def write_ambiguous_shapes(
    root: Path, counts: dict[str, int], size: int = 64, seed: int = 0
) -> None:
    """Write ``counts[split]`` videos for each split into a new folder ``root``.

    Only in the split 'pretrain' is one expression enough: its shapes all differ in colour or, in
    half of the videos, in motion.
    """
    make_marked_folder(root)
    for split, count in counts.items():
        videos = {}
        for number in range(count):
            rng = np.random.default_rng([seed, SPLITS.index(split), number])
            kinds, templates = _draw_distinct(rng) if split == 'pretrain' else _draw_ambiguous(rng)
            kinds_with_shapes = [(color, rng.choice(SHAPES), motion) for color, motion in kinds]
            shapes, video = arrange(kinds_with_shapes, rng, size, PACE), f'{split}{number:05}'
            frames, masks = render(shapes, rng, size)
            labels = np.tensordot(np.arange(1, len(shapes) + 1), masks, axes=1).astype(np.uint8)
            _write_images(root / split / 'JPEGImages' / video, frames, '.jpg')
            _write_images(root / split / 'Annotations' / video, labels, '.png')
            expressions = [
                dict(exp=template.format(**vars(shape)), obj_id=str(id_))
                for id_, shape in enumerate(shapes, start=1)
                for template in templates
            ]
            names = [f'{index:05}' for index in range(len(frames))]
            videos[video] = dict(frames=names, expressions=dict(enumerate(expressions)))
        (folder := root / 'meta_expressions' / split).mkdir(parents=True)
        (folder / 'meta_expressions.json').write_text(json.dumps(dict(videos=videos)))


def _draw_ambiguous(rng: np.random.Generator) -> Scene:
    colors, motions = (rng.choice(list(each), 2, replace=False) for each in (COLORS, MOTIONS))
    return list(product(colors, motions)), [BY_COLOR, BY_MOTION]


def _draw_distinct(rng: np.random.Generator) -> Scene:
    by_color = rng.random() < 0.5
    colors = rng.choice(list(COLORS), 4, replace=not by_color)
    motions = rng.choice(list(MOTIONS), 4, replace=by_color)
    return list(zip(colors, motions, strict=True)), [BY_COLOR if by_color else BY_MOTION]


def _write_images(folder: Path, images: np.ndarray, suffix: str) -> None:
    folder.mkdir(parents=True)
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f'{index:05}{suffix}', quality=95)
