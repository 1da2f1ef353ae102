"""The ``rvos-mm`` command. Each subcommand imports torch only once it runs."""

import argparse
import sys
from collections.abc import Callable, Sequence

from rvos_mm import __version__
from rvos_mm.errors import InputError

from . import check_data, convert, export, models, quickstart, score, segment, test, train


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog='rvos-mm', description='Referring video object segmentation.'
    )
    parser.add_argument('--version', action='version', version=__version__)
    commands = parser.add_subparsers(metavar='COMMAND', required=True)
    for module in (segment, train, test, score, check_data, models, convert, export, quickstart):
        name = module.__name__.rpartition('.')[2].replace('_', '-')
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    run_command(args.run, args)


def run_command(run: Callable[[argparse.Namespace], object], args: argparse.Namespace) -> None:
    """Run a command, and end it with one line if the user's input is at fault."""
    try:
        run(args)
    except InputError as error:
        # A data loader's worker puts its whole traceback in front of the message.
        message = str(error).rpartition(f'{type(error).__name__}: ')[2]
        sys.exit(f'Error: {message.strip()}')
