"""The ``rvos-mm`` command. Each subcommand imports torch only once it runs."""

import argparse
from collections.abc import Callable, Sequence
from importlib import import_module

from rvos_mm import __version__

from .ending import ends_cleanly

# Each has a module of its name here, with `add_arguments` and `run`.
COMMANDS = (
    'segment',
    'demo',
    'train',
    'test',
    'score',
    'compare',
    'refine',
    'check-data',
    'models',
    'convert',
    'export',
    'curves',
    'flops',
    'print-config',
    'quickstart',
    'generate',
)


@ends_cleanly
def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog='rvos-mm', description='Referring video object segmentation.'
    )
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(metavar='COMMAND', required=True)
    for name in COMMANDS:
        module = import_module(f'.{name.replace("-", "_")}', __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    args.run(args)


@ends_cleanly
def run_command(run: Callable[[argparse.Namespace], object], args: argparse.Namespace) -> None:
    """Run a script's ``run`` so that it ends as the commands do."""
    run(args)
