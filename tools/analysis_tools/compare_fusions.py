"""Try NEG's claim on generated videos in which only a pair of expressions picks an object.

Pre-trains one small ReferFormer, fine-tunes each variant from it with several seeds, and prints
J&F on unseen videos by training step. A second call goes on where the first one stopped.
"""

import argparse
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.registry import init_default_scope
from mmengine.runner import Runner

from rvos_mm.analysis.experiments import markdown_tables, predict_and_score, save_report
from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner
from rvos_mm.config import load_config
from rvos_mm.datasets.ambiguous_shapes import PACE, write_ambiguous_shapes
from rvos_mm.engine.work_dir import latest_checkpoint
from rvos_mm.evaluation.saved import Report
from rvos_mm.files import as_file_name, whole_or_absent
from rvos_mm.prediction import PredictOptions, VideoPredictor
from rvos_mm.quickstart import LabelledClips, pretrain_backbone
from rvos_mm.registry import SCOPE

ONE_AT_A_TIME = {
    'model.type': 'ReferFormer',
    'model.expression_fusion': None,
    'train_dataloader.sampler.group_size': 1,
    'train_dataloader.dataset.indices': 2400,  # as many steps as the others, which read two at once
}
# Each training's overrides, and its rows with the way in which they read a pair.
TRAININGS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    'single': (ONE_AT_A_TIME, {'Single RE': None, 'MRE Ranking': 'rank', 'Joined text': 'join'}),
    'concat': (
        {'model.expression_fusion': dict(_delete_=True, type='TokenConcat')},
        {'MRE Concat': 'fuse'},
    ),
    'tokens': ({}, {'NEG, tokens': 'fuse'}),
    'channels': ({'model.expression_fusion.type': 'ChannelFusion'}, {'NEG, channels': 'fuse'}),
}


class ScoreEvery(Hook):
    """Test each row before training and after every ``interval`` steps.

    Attributes:
        reports: Each row's latest scores, with its J&F at each step so far as further metrics.
    """

    def __init__(self, rows: dict[str, Any], interval: int) -> None:
        self.rows = rows
        self.interval = interval
        self.curves: dict[str, dict[str, float]] = {row: {} for row in rows}
        self.reports: dict[str, Report] = {}

    def before_train(self, runner: Runner) -> None:
        self._score(runner, step=0)

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if self.every_n_train_iters(runner, self.interval) or self.is_last_train_iter(runner):
            self._score(runner, step=runner.iter + 1)

    def _score(self, runner: Runner, step: int) -> None:
        for row, reading in self.rows.items():
            runner.model.predictor = VideoPredictor(PredictOptions(groups=reading, resize='logits'))
            loader = runner.cfg.test_dataloader.to_dict()
            loader['dataset']['groups'] = dict(size=2) if reading else None
            predictions = Path(runner.log_dir, f'{as_file_name(row)}_{step}.json')
            self.reports[row] = report = predict_and_score(runner, loader, predictions)
            scores = report.scores[report.protocol]
            if not self.is_last_train_iter(runner):
                self.curves[row][f'J&F at step {step}'] = scores['J&F']
            scores |= self.curves[row]
        runner.model.train()


def configure(name: str, args: argparse.Namespace, folder: str, options: dict[str, Any]) -> Config:
    data = {
        f'{each}_dataloader.dataset.data_root': f'{args.work_dir}/data'
        for each in ('train', 'test')
    }
    place = {'work_dir': f'{args.work_dir}/{folder}', **data}
    return load_config(name, {**place, **options, **dict(args.cfg_options)})


def pretrain(args: argparse.Namespace) -> str:
    config = configure('referformer_tiny_pairs', args, 'pretrain', {'resume': True})
    if not (root := Path(args.work_dir, 'data')).exists():
        with whole_or_absent(root, replace=False) as partial:
            write_ambiguous_shapes(partial, **config.ambiguous_shapes)
    if not (backbone_file := Path(args.work_dir, 'backbone.pth')).exists():
        init_default_scope(SCOPE)
        clips = LabelledClips(config.model, config.ambiguous_shapes.size, PACE)
        backbone = pretrain_backbone(
            config.model.backbone, clips, config.pretraining.backbone_steps
        )
        with whole_or_absent(backbone_file, replace=False) as partial:
            torch.save(backbone.state_dict(), partial)
    config.model.backbone.pretrained = str(backbone_file)
    build_runner(config).train()
    return str(latest_checkpoint(Path(config.work_dir)))


def fine_tune(args: argparse.Namespace, checkpoint: str, name: str, seed: int) -> dict[str, Path]:
    """Returns the file of scores for each of the training's rows."""
    options, rows = TRAININGS[name]
    files = {row: Path(args.work_dir, f'{as_file_name(row)}_{seed}.json') for row in rows}
    if unscored := {row: rows[row] for row in rows if not files[row].exists()}:
        options = options | {
            'load_from': checkpoint,
            'randomness.seed': seed,
            'default_hooks.checkpoint': None,
        }
        runner = build_runner(configure('neg_tiny_pairs', args, f'{name}_{seed}', options))
        runner.register_hook(hook := ScoreEvery(unscored, args.interval))
        runner.train()
        for row, report in hook.reports.items():
            save_report(report, files[row])
    return files


def run(args: argparse.Namespace) -> None:
    checkpoint = pretrain(args)
    runs: dict[str, list[Path]] = {}
    for seed in args.seeds:
        for name in TRAININGS:
            for row, file in fine_tune(args, checkpoint, name, seed).items():
                runs.setdefault(row, []).append(file)
    print(markdown_tables(runs, ['J&F at step *', 'J&F']))


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seeds', type=int, nargs='+', default=[0, 1, 2])
    parser.add_argument('--interval', type=int, default=100, help='steps between tests')
    add_runner_options(parser)
    parser.set_defaults(work_dir='work_dirs/compare_fusions')
    run_command(run, parser.parse_args())
