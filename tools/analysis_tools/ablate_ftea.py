"""Run the FTEA paper's ablation of the stacked decoder and the diversity loss on the quickstart.

Trains each of the four variants with several seeds, from the same pre-trained weights, and prints
their scores on unseen videos. A second call goes on where the first one stopped.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

from rvos_mm.analysis.experiments import markdown_tables, predict_and_score, save_report
from rvos_mm.apis import RVOSInferencer
from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner, read_config
from rvos_mm.engine.work_dir import latest_checkpoint
from rvos_mm.quickstart import look_alike_scores, prepare

FPN = {
    'model.mask_decoder': dict(
        _delete_=True, type='FPNMaskDecoder', embed_dims=64, skip_channels=(48, 24)
    )
}
NO_DIVERSITY = {'model.criterion.loss_diversity': None}
VARIANTS: dict[str, dict[str, Any]] = {
    'FPN': FPN | NO_DIVERSITY,
    'FPN+diversity': FPN,
    'Stacked': NO_DIVERSITY,
    'Stacked+diversity': {},
}
METRICS = [
    *('mAP', 'mean_iou', 'mean_iou_by_colour', 'mean_iou_by_shape', 'mean_iou_by_motion'),
    'candidate_overlap',
]


def candidate_overlap(predictions: Path) -> float:
    """The mean IoU of two different candidates' masks for one sentence, unless one is empty."""
    overlaps = []
    for record in json.loads(predictions.read_text()):
        for candidates in record['masks']:
            if len(masks := [each for each in candidates if coco_mask.area(each)]) > 1:
                ious = coco_mask.iou(masks, masks, [False] * len(masks))
                overlaps.append(ious[np.triu_indices(len(masks), k=1)].mean())
    return float(np.mean(overlaps)) if overlaps else 0.0


def train_and_score(args: argparse.Namespace, variant: str, seed: int) -> Path:
    """Returns the file of the run's scores."""
    folder = Path(args.work_dir, f'{variant}_{seed}')
    if (scores := folder / 'scores.json').exists():
        return scores
    config = read_config(args)
    prepare(config, Path(args.work_dir))
    run = {'work_dir': str(folder), 'randomness.seed': seed, 'resume': True}
    config.merge_from_dict(VARIANTS[variant] | run)
    (runner := build_runner(config)).train()

    predictions = Path(runner.log_dir, 'predictions.json')
    report = predict_and_score(runner, config.test_dataloader.to_dict(), predictions)
    inferencer = RVOSInferencer(config, latest_checkpoint(folder))
    report.scores[report.protocol] |= dict(
        look_alike_scores(inferencer, config.look_alike_videos, config.moving_shapes.size),
        candidate_overlap=candidate_overlap(predictions),
    )
    save_report(report, scores)
    return scores


def run(args: argparse.Namespace) -> None:
    runs: dict[str, list[Path]] = {variant: [] for variant in VARIANTS}
    for seed in args.seeds:
        for variant in VARIANTS:
            runs[variant].append(train_and_score(args, variant, seed))
    print(markdown_tables(runs, METRICS))


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seeds', type=int, nargs='+', default=[0, 1, 2])
    add_runner_options(parser)
    parser.set_defaults(config='ftea_tiny_look-alikes', work_dir='work_dirs/ablate_ftea')
    run_command(run, parser.parse_args())
