"""Time SAM2Refiner on a real video, and measure its peak memory. Run it once for each length."""

import argparse
import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from rvos_mm.cli import run_command
from rvos_mm.masks.tracks import MaskTrack, Segmentation, encode_masks
from rvos_mm.postprocessing import SAM2Refiner
from rvos_mm.video import open_footage

KIB_PER_GIB = 2**20


def seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    work()
    return clock() - start


def main(args: argparse.Namespace) -> None:
    footage = open_footage(args.video)
    maps = (np.asarray(Image.open(path)) for path in sorted(args.masks.glob('*.png')))
    rles = encode_masks(labels == args.object for labels in maps)
    there_and_back = [*range(len(footage)), *range(len(footage) - 2, 0, -1)]
    positions = np.resize(there_and_back, args.frames or len(footage)).tolist()
    masks = MaskTrack([rles[position] for position in positions])
    objects = [Segmentation('', masks, np.ones(len(masks)))] * args.expressions

    refiner = SAM2Refiner(size=args.size).to('cpu')
    clock = time.process_time if args.cpu_time else time.perf_counter
    taken = seconds(lambda: refiner(objects, footage.select(positions)), clock) / len(positions)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / KIB_PER_GIB
    matrix = torch.randn(4096, 4096)
    unit = min(seconds(lambda: matrix @ matrix, clock) for _ in range(5))
    print(
        f'{len(positions)} frames: {taken:.2f} s or {taken / unit:.2f} units a frame, '
        f'peak {peak:.2f} GiB'
    )


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('video', help='a video file or a folder of frames')
    parser.add_argument('masks', type=Path, help="a folder of a model's label maps for it")
    parser.add_argument('--object', type=int, default=1, help='its id in the label maps')
    parser.add_argument('--frames', type=int, help='play forwards and backwards up to this length')
    parser.add_argument('--expressions', type=int, default=1, help='how many have these masks')
    parser.add_argument('--size', type=int, help="SAM 2's input size (default: 512)")
    parser.add_argument(
        '--cpu-time',
        action='store_true',
        help='count CPU time, which is steadier on a busy machine; use with OMP_NUM_THREADS=1',
    )
    run_command(main, parser.parse_args())
