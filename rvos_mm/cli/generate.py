"""Write small datasets of moving shapes, to try the training recipes without a dataset."""

import argparse
import shlex
from pathlib import Path

from rvos_mm.files import check_absent, whole_or_absent

from .arguments import positive

MAX_VIDEOS = 100_000  # their names have five digits
SIZES = range(32, 1025, 2)  # H.264 needs even sides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('folder', type=Path, help='a new folder, to use as RVOS_DATA')
    parser.add_argument(
        '--videos',
        type=_video_count,
        default=100,
        help='training videos in each dataset; a fifth as many are for testing (default: 100)',
    )
    parser.add_argument(
        '--size', type=_size, default=128, help='height and width of the frames (default: 128)'
    )


def run(args: argparse.Namespace) -> None:
    check_absent(args.folder)
    from rvos_mm.datasets.ambiguous_shapes import write_ambiguous_shapes
    from rvos_mm.datasets.moving_shapes import write_moving_shapes

    num_train, num_test = args.videos, max(1, args.videos // 5)
    counts = dict(pretrain=num_train, train=num_train, valid=num_test)
    with whole_or_absent(args.folder) as partial:
        root = partial / 'a2d_sentences'
        write_moving_shapes(root, num_train, num_test, args.size, look_alikes=True)
        write_ambiguous_shapes(partial / 'ref-youtube-vos', counts, args.size)
    print(
        f'{args.folder} holds generated shapes in the layouts of A2D-Sentences and '
        'Ref-YouTube-VOS. Scores on them say nothing about those benchmarks. To train on them:\n'
        f'  RVOS_DATA={shlex.quote(str(args.folder.absolute()))} rvos-mm train ftea_swin-t_a2d'
    )


def _video_count(text: str) -> int:
    if (count := positive(text)) > MAX_VIDEOS:
        raise argparse.ArgumentTypeError(f'{count} is more than {MAX_VIDEOS:,}')
    return count


def _size(text: str) -> int:
    if (size := positive(text)) not in SIZES:
        raise argparse.ArgumentTypeError(
            f'{size} is not an even number from {SIZES[0]} to {SIZES[-1]}'
        )
    return size
