"""Generate moving shapes, train a small FTEA on them, and test it on unseen videos."""

import argparse
import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

from rvos_mm.files import check_absent, whole_or_absent

from .runner_options import add_runner_options, build_runner, read_config

if TYPE_CHECKING:
    from mmengine.config import Config
    from mmengine.runner import Runner

VIDEOS_SHOWN = 6
SUMMARY, OVERLAY = 'summary.json', 'overlay.png'
FIRST_VIDEO = 'Release/clips320H/test00000.mp4'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', nargs='?', default='ftea_tiny_shapes')
    add_runner_options(parser)


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    from mmengine.runner import TestLoop

    config = read_config(args)
    work_dir = Path(config.work_dir)
    _generate_data(config)

    config.resume = True  # a second call goes on where the first one stopped
    runner = build_runner(config)
    runner.train()
    own = runner.test()
    _save_overlay(runner, work_dir / OVERLAY)
    config.test_dataloader.dataset.exchange_texts = True
    other = TestLoop(runner, config.test_dataloader, config.test_evaluator).run()

    summary = dict(
        mean_iou=own['a2d/mean_iou'],
        mean_iou_other_sentence=other['a2d/mean_iou (exchanged texts)'],
        mAP=own['a2d/mAP'],
        seconds=round(time.monotonic() - start),
    )
    (work_dir / SUMMARY).write_text(json.dumps(summary, indent=2) + '\n')
    print(
        f'\nMean IoU on unseen videos: {summary["mean_iou"]:.3f}\n'
        f"With another object's sentence: {summary['mean_iou_other_sentence']:.3f}\n"
        f'Look at {work_dir / OVERLAY}'
    )


def _generate_data(config: 'Config') -> None:
    """Write the dataset into the work folder, unless it is there, and point the config at it."""
    from rvos_mm.datasets.moving_shapes import write_moving_shapes

    root = Path(config.work_dir, 'data')
    config.train_dataloader.dataset.data_root = config.test_dataloader.dataset.data_root = str(root)
    if (root / FIRST_VIDEO).is_file():
        return
    # This is a first run, so whatever stands in the place of its results is somebody else's.
    for name in (root.name, SUMMARY, OVERLAY):
        check_absent(root.with_name(name))
    print(f'Generating videos in {root}')
    with whole_or_absent(root, replace=False) as partial:
        write_moving_shapes(partial, **config.moving_shapes)


def _save_overlay(runner: 'Runner', path: Path) -> None:
    """Draw the first test videos, whatever their scores, with two sentences each."""
    import torch
    from mmengine.dataset import pseudo_collate

    from rvos_mm.datasets.moving_shapes import ANNOTATED_FRAMES
    from rvos_mm.visualization import draw_sample, save_picture, tile

    dataset, panels = runner.test_dataloader.dataset, []
    for index in range(1, len(dataset), len(ANNOTATED_FRAMES))[:VIDEOS_SHOWN]:
        item = dataset[index]
        with torch.no_grad():
            (sample,) = runner.model.test_step(pseudo_collate([item]))
        panels += draw_sample(sample, max_frames=1)[:2]
    save_picture(tile(panels, columns=4), path)
