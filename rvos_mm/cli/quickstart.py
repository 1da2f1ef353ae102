"""Generate moving shapes, train a small FTEA on them, and test it on unseen videos."""

import argparse
import json
import time
from pathlib import Path

from rvos_mm.files import check_absent

from .runner_options import add_runner_options, build_runner, read_config

SUMMARY, OVERLAY = 'summary.json', 'overlay.png'
REPORT = """
Mean IoU on unseen videos: {mean_iou:.3f}
  with another object's sentence: {mean_iou_other_sentence:.3f}
Mean IoU on two look-alikes that differ only
  in colour: {mean_iou_by_colour:.3f}
  in shape: {mean_iou_by_shape:.3f}
  in motion: {mean_iou_by_motion:.3f}
  in motion, with the video played backwards: {mean_iou_by_motion_reversed:.3f}"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'config',
        nargs='?',
        default='ftea_tiny_look-alikes',
        help='the config to train (default: %(default)s)',
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    from mmengine.runner import TestLoop

    from rvos_mm.apis import RVOSInferencer
    from rvos_mm.engine.work_dir import latest_checkpoint
    from rvos_mm.quickstart import is_prepared, look_alike_scores, prepare, save_overlay

    config = read_config(args)
    work_dir, size = Path(config.work_dir), config.moving_shapes.size
    if not is_prepared(work_dir):  # so whatever stands in the place of the results is not ours
        check_absent(work_dir / SUMMARY)
        check_absent(work_dir / OVERLAY)
    prepare(config, work_dir)

    config.resume = True  # a second call goes on where the first one stopped
    runner = build_runner(config)
    runner.train()
    own = runner.test()
    config.test_dataloader.dataset.exchange_texts = True
    other = TestLoop(runner, config.test_dataloader, config.test_evaluator).run()

    inferencer = RVOSInferencer(config, latest_checkpoint(work_dir))
    save_overlay(inferencer, size, work_dir / OVERLAY)
    summary = dict(
        mean_iou=own['a2d/mean_iou'],
        mean_iou_other_sentence=other['a2d/mean_iou (exchanged texts)'],
        mAP=own['a2d/mAP'],
        **look_alike_scores(inferencer, config.look_alike_videos, size),
        seconds=round(time.monotonic() - start),
    )
    (work_dir / SUMMARY).write_text(json.dumps(summary, indent=2) + '\n')
    print(REPORT.format(**summary))
    print(f'Look at {work_dir / OVERLAY} in a browser, which plays it.')
