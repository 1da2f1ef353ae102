"""Print a config with its bases merged and its overrides applied."""

import argparse
import sys
from contextlib import redirect_stdout

from .runner_options import add_config, add_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_overrides(parser)


def run(args: argparse.Namespace) -> None:
    from rvos_mm.config import load_config

    with redirect_stdout(sys.stderr):  # mmengine's remarks would spoil `> my_config.py`
        config = load_config(args.config, dict(args.cfg_options))
    print(config.pretty_text, end='')
