"""Arguments that several commands share."""

import argparse

from .runner_options import add_overrides

CHECKPOINT_HELP = 'a checkpoint file, a link to one, or a name that `rvos-mm models` lists'


def add_optional_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--config',
        help='a config file or the name of a shipped config (default: the one in the checkpoint)',
    )
    add_overrides(parser)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'{text!r} is not a whole number above 0')
    return int(text)
