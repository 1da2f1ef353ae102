"""Refine saved predictions, anybody's, with SAM 2."""

import argparse
from pathlib import Path

from .arguments import positive
from .benchmark_options import add_benchmark_options, open_benchmark
from .model_options import add_device_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_benchmark_options(parser)
    parser.add_argument(
        'predictions',
        type=Path,
        help='the masks to refine, in any layout that `rvos-mm score` reads',
    )
    parser.add_argument(
        '--out',
        type=Path,
        required=True,
        metavar='DIR',
        help='a new folder for the refined masks, or that of an interrupted run',
    )
    parser.add_argument(
        '--sam',
        metavar='NAME',
        help='a SAM 2 model on Hugging Face, or its folder (default: facebook/sam2.1-hiera-tiny)',
    )
    parser.add_argument(
        '--sam-size',
        type=positive,
        metavar='PIXELS',
        help='the side of the square that SAM 2 sees (default: 512 on the CPU, 1024 on a GPU)',
    )
    add_device_options(parser)


def run(args: argparse.Namespace) -> None:
    import torch

    from rvos_mm.apis.refining import RefinedFolder
    from rvos_mm.devices import usable_device
    from rvos_mm.evaluation.saved import load_predictions
    from rvos_mm.postprocessing.sam2_refiner import DEFAULT_SAM, SAM2Refiner

    benchmark = open_benchmark(args, with_masks=False)
    predictions, videos = load_predictions(benchmark, args.predictions)
    if args.workers:
        torch.set_num_threads(args.workers)
    refiner = SAM2Refiner(args.sam or DEFAULT_SAM, args.sam_size).to(usable_device(args.device))
    folder = RefinedFolder(args.out, predictions, refiner, args.precision or 'float32')
    for line in folder.fill(videos, progress=True):
        print(line, flush=True)
    print(f'The refined masks are in {args.out}.')
