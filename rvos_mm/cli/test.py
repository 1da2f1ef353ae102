"""Score a checkpoint on a config's test set."""

import argparse
import json
from pathlib import Path

from rvos_mm.errors import OutputError
from rvos_mm.precision import PRECISIONS

from .arguments import CHECKPOINT_HELP
from .runner_options import add_config, add_runner_options, build_runner, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument('checkpoint', help=CHECKPOINT_HELP)
    parser.add_argument('--out', metavar='FILE', help='save the predictions, as .json or .pkl')
    parser.add_argument('--show-dir', metavar='DIR', help='save a picture of each test item')
    parser.add_argument('--report', metavar='FILE', help='save an HTML page with the worst cases')
    parser.add_argument(
        '--precision',
        choices=PRECISIONS,
        help='run the model in this precision (default: model.test_cfg.precision, or float32)',
    )
    add_runner_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.out and args.report and Path(args.out).resolve() == Path(args.report).resolve():
        raise OutputError(f'--out and --report both name {args.out}. Give each its own file.')
    config = read_config(args, stages=['test'])
    config.load_from, config.resume = args.checkpoint, False
    if args.precision:
        config.merge_from_dict({'model.test_cfg.precision': args.precision})
    if args.show_dir:
        overlay = dict(type='rvos_mm.OverlayHook', out_dir=args.show_dir)
        config.merge_from_dict({'default_hooks.overlay': overlay})
        config.setdefault('visualizer', dict(type='rvos_mm.RVOSVisualizer'))
    if args.report:
        report = dict(type='rvos_mm.ReportHook', out_file=args.report)
        config.custom_hooks = [*(config.get('custom_hooks') or []), report]
    runner = build_runner(config)
    if args.out:
        dump = dict(type='rvos_mm.DumpPredictions', out_file_path=args.out)
        runner.test_evaluator.metrics += runner.build_evaluator(dump).metrics
    metrics = runner.test()
    if runner.rank == 0:
        Path(runner.log_dir, 'metrics.json').write_text(json.dumps(metrics, indent=2))
