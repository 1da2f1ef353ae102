"""Measure what windows cost against seeing a whole video at once, with the quickstart's model.

Each generated video has three look-alike shapes. One enters late and one leaves early.
"""

import argparse
from dataclasses import replace

import numpy as np

from rvos_mm.apis import RVOSInferencer
from rvos_mm.cli import run_command
from rvos_mm.datasets.moving_shapes import COLORS, MOTIONS, PACE, SHAPES, MovingShape, render
from rvos_mm.evaluation.functional import davis_scores, score_objects
from rvos_mm.prediction import VideoPredictor

SIZE = 64


def look_alikes(rng: np.random.Generator, length: int) -> list[MovingShape]:
    """The second differs from the first only in colour, and the third only in shape."""
    colors, shapes = (
        rng.choice(list(COLORS), 2, replace=False),
        rng.choice(SHAPES, 2, replace=False),
    )
    motion, time = rng.choice(list(MOTIONS)), np.arange(length)[:, None]
    cut = rng.integers(length // 4, 3 * length // 4, size=2)
    shown = rng.permutation([time >= 0, time >= cut[0], time < cut[1]])
    kinds = [(colors[0], shapes[0]), (colors[1], shapes[0]), (colors[0], shapes[1])]
    scene = []
    for (color, shape), present in zip(kinds, shown, strict=True):
        velocity = np.array(MOTIONS[motion]) * rng.uniform(*PACE.speed) * SIZE
        path = (rng.uniform(0.2, 0.8, size=2) * SIZE + time * velocity) % SIZE
        radius = rng.uniform(*PACE.radius) * SIZE
        scene.append(MovingShape(color, shape, motion, np.where(present, path, -SIZE), radius))
    return scene


def run(args: argparse.Namespace) -> None:
    inferencer = RVOSInferencer(checkpoint=args.checkpoint)
    default = inferencer.model.test_cfg
    ways = {
        'Whole video': replace(default, window=None),
        'Windows, the default': default,
        'Windows, each alone': replace(default, lookahead=None),
    }
    print('| Frames |', ' | '.join(ways), '|\n|---|' + '---|' * len(ways))
    for length in args.frames:
        scores: dict[str, list] = {way: [] for way in ways}
        for number in range(args.videos):
            rng = np.random.default_rng([length, number])
            frames, truth = render(scene := look_alikes(rng, length), rng, SIZE)
            for way, options in ways.items():
                inferencer.model.predictor = VideoPredictor(options)
                results = inferencer(frames, [shape.sentence for shape in scene])
                scores[way] += score_objects([each.masks for each in results], list(truth))
        cells = [f'{100 * davis_scores(objects)["J&F"]:.1f}' for objects in scores.values()]
        print(f'| {length} |', ' | '.join(cells), '|')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('checkpoint')
    parser.add_argument('--frames', type=int, nargs='+', default=[120, 600])
    parser.add_argument('--videos', type=int, default=10)
    run_command(run, parser.parse_args())
