"""Score a checkpoint on a config's test set."""

import argparse
import json
from pathlib import Path

from .arguments import CHECKPOINT_HELP
from .runner_options import add_runner_options, build_runner, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('config', help='a config file, or the name of a shipped config')
    parser.add_argument('checkpoint', help=CHECKPOINT_HELP)
    parser.add_argument('--out', metavar='FILE', help='save the predictions, as .json or .pkl')
    parser.add_argument('--show-dir', metavar='DIR', help='save a picture of each test item')
    parser.add_argument('--report', metavar='FILE', help='save an HTML page with the worst cases')
    add_runner_options(parser)


def run(args: argparse.Namespace) -> None:
    config = read_config(args)
    config.load_from, config.resume = args.checkpoint, False
    if args.show_dir:
        overlay = dict(type='rvos_mm.OverlayHook', out_dir=args.show_dir)
        config.merge_from_dict({'default_hooks.overlay': overlay})
        config.setdefault('visualizer', dict(type='rvos_mm.RVOSVisualizer'))
    if args.report:
        report = dict(type='rvos_mm.ReportHook', out_file=args.report)
        config.custom_hooks = [*config.get('custom_hooks', []), report]
    runner = build_runner(config)
    if args.out:
        from rvos_mm.evaluation.metrics import DumpPredictions

        runner.test_evaluator.metrics.append(DumpPredictions(args.out))
    metrics = runner.test()
    if runner.rank == 0:
        Path(runner.log_dir, 'metrics.json').write_text(json.dumps(metrics, indent=2))
