"""Try NEG's claim on generated videos in which only a pair of expressions picks an object.

Pre-trains one small ReferFormer, fine-tunes each variant from it with several seeds, and prints
J&F on unseen videos by training step. A second call goes on where the first one stopped.
"""

import argparse
import json
from copy import deepcopy
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmengine.runner import Runner, TestLoop, set_random_seed
from torch import nn

from rvos_mm.cli import run_command
from rvos_mm.cli.runner_options import add_runner_options, build_runner
from rvos_mm.config import load_config
from rvos_mm.datasets.ambiguous_shapes import write_ambiguous_shapes
from rvos_mm.datasets.moving_shapes import COLORS, MOTIONS
from rvos_mm.engine.work_dir import latest_checkpoint
from rvos_mm.files import whole_or_absent
from rvos_mm.prediction import PredictOptions, VideoPredictor
from rvos_mm.registry import MODELS, SCOPE, build_part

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
    """Test each row before training and after every ``interval`` steps."""

    def __init__(self, rows: dict[str, Any], interval: int) -> None:
        self.rows = rows
        self.interval = interval
        self.scores: dict[str, dict[int, float]] = {row: {} for row in rows}

    def before_train(self, runner: Runner) -> None:
        self._score(runner, step=0)

    def after_train_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if self.every_n_train_iters(runner, self.interval):
            self._score(runner, step=runner.iter + 1)

    def _score(self, runner: Runner, step: int) -> None:
        for row, reading in self.rows.items():
            runner.model.predictor = VideoPredictor(PredictOptions(groups=reading, resize='logits'))
            loader = runner.cfg.test_dataloader.to_dict()
            loader['dataset']['groups'] = dict(size=2) if reading else None
            metrics = TestLoop(runner, loader, runner.cfg.test_evaluator).run()
            self.scores[row][step] = next(iter(metrics.values()))  # J&F, whatever its caveats
        runner.model.train()


def configure(name: str, args: argparse.Namespace, folder: str, options: dict[str, Any]) -> Config:
    data = {
        f'{each}_dataloader.dataset.data_root': f'{args.work_dir}/data'
        for each in ('train', 'test')
    }
    place = {'work_dir': f'{args.work_dir}/{folder}', **data}
    return load_config(name, {**place, **options, **dict(args.cfg_options)})


def train_backbone(config: Config) -> dict[str, torch.Tensor]:
    """Stand in for Kinetics: teach Video Swin to classify each shape's cells by its sentence.

    From a random start, seeing motion is of no use to the small model until it knows the words,
    nor the words until it sees motion, and it learns neither.
    """
    init_default_scope(SCOPE)
    set_random_seed(0)
    backbone = build_part(MODELS, {**config.model.backbone, 'pretrained': None})
    backbone.init_weights()
    channels = config.model.neck.in_channels[0]
    classifier = nn.Sequential(
        nn.LayerNorm(channels), nn.Linear(channels, len(COLORS) + len(MOTIONS))
    )
    (settings := deepcopy(config.optim_wrapper)).optimizer.lr = 2e-3
    optimizer = build_optim_wrapper(nn.ModuleList([backbone, classifier]), settings)
    preprocessor = build_part(MODELS, config.model.data_preprocessor)
    classes: dict[str, int] = {}
    for batch in Runner.build_dataloader(config.train_dataloader, seed=0):
        cells = backbone(preprocessor(batch)['inputs'].transpose(1, 2))[1].movedim(1, -1)
        losses = []
        for logits, sample in zip(classifier(cells), batch['data_samples'], strict=True):
            for mask, expression in zip(sample.gt_instances.masks, sample.expressions, strict=True):
                label = classes.setdefault(expression.text, len(classes))
                losses.append(-logits[mask[:, 4::8, 4::8]].log_softmax(dim=-1)[:, label])
        optimizer.update_params(loss := torch.cat(losses).mean())
    print(f'The backbone ends with a loss of {loss:.2f}.')
    return backbone.state_dict()


def pretrain(args: argparse.Namespace) -> str:
    config = configure('referformer_tiny_pairs', args, 'pretrain', {'resume': True})
    if not (root := Path(args.work_dir, 'data')).exists():
        with whole_or_absent(root, replace=False) as partial:
            write_ambiguous_shapes(partial, **config.ambiguous_shapes)
    config.model.backbone.pretrained = str(backbone_file := Path(args.work_dir, 'backbone.pth'))
    if not backbone_file.exists():
        torch.save(train_backbone(config), backbone_file)
    build_runner(config).train()
    return str(latest_checkpoint(Path(config.work_dir)))


def fine_tune(args: argparse.Namespace, checkpoint: str, name: str, seed: int) -> dict[str, Any]:
    if not (result := Path(args.work_dir, f'{name}_{seed}.json')).exists():
        options, rows = TRAININGS[name]
        options = options | {
            'load_from': checkpoint,
            'randomness.seed': seed,
            'default_hooks.checkpoint': None,
        }
        runner = build_runner(configure('neg_tiny_pairs', args, result.stem, options))
        runner.register_hook(hook := ScoreEvery(rows, args.interval))
        runner.train()
        result.write_text(json.dumps(hook.scores))
    return json.loads(result.read_text())


def run(args: argparse.Namespace) -> None:
    checkpoint = pretrain(args)
    table: dict[str, dict[str, list[float]]] = {}
    for seed in args.seeds:
        for name in TRAININGS:
            for row, curve in fine_tune(args, checkpoint, name, seed).items():
                for step, score in curve.items():
                    table.setdefault(row, {}).setdefault(step, []).append(100 * score)
    steps = list(next(iter(table.values())))
    print(f'J&F in percent: mean (lowest to highest) over the seeds {args.seeds}\n')
    print('| Step |', ' | '.join(steps), '|\n|---|' + '---|' * len(steps))
    for row, curve in table.items():
        cells = [f'{mean(x):.1f} ({min(x):.1f} to {max(x):.1f})' for x in curve.values()]
        print(f'| {row} |', ' | '.join(cells), '|')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--seeds', type=int, nargs='+', default=[0, 1, 2])
    parser.add_argument('--interval', type=int, default=100, help='steps between tests')
    add_runner_options(parser)
    parser.set_defaults(work_dir='work_dirs/compare_fusions')
    run_command(run, parser.parse_args())
