"""Ending a command without a traceback, when the user stops it or can mend what went wrong."""

import os
import re
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, ParamSpec

from rvos_mm.errors import InputError

Arguments = ParamSpec('Arguments')

# How Python and mmengine's registries report a misspelt setting or type of a config.
_MISSPELT = re.compile(
    r"\w+\.(__init__|set_randomness)\(\) got an unexpected keyword argument '\w+'"
    r'|\S+ is not in the \S+ registry'
)


def ends_cleanly(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """End with one line if the input is at fault, and quietly on a signal or a closed pipe.

    Each of the signals raises KeyboardInterrupt, so that unfinished files are removed on the way
    out. The exit status is then the shell's usual one, 128 plus the signal's number.
    """

    # No context manager can do this: a signal may raise just as its __exit__ is entered.
    @wraps(command)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        stopper = _Stopper()
        try:
            with stopper.listening():
                try:
                    command(*args, **kwargs)
                finally:
                    sys.stdout.flush()  # at exit it would be too late to notice a closed pipe
        except BaseException as error:
            # What fails after a signal is its consequence, such as the death of a loader's worker.
            if stopper.received or isinstance(error, KeyboardInterrupt):
                sys.exit(128 + (stopper.received or signal.SIGINT))
            if message := _advice(error):
                sys.exit(f'Error: {message}')
            raise

    return guarded


def _advice(error: BaseException) -> str | None:
    """The message of an error that the user can mend; None for a fault in the program."""
    if isinstance(error, InputError):
        # A data loader's worker puts its whole traceback in front of the message.
        return str(error).rpartition(f'{type(error).__name__}: ')[2].strip()
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f'Cannot use {error.filename}: {error.strerror}.'
    if isinstance(error, TypeError | KeyError) and (found := _MISSPELT.search(str(error))):
        return f'{found[0]}. Check the config and its overrides.'
    return None


class _Stopper:
    """Turns the signals that ask a process to end into an exception.

    Attributes:
        received: The number of the first such signal, or 0.
    """

    def __init__(self) -> None:
        self.received = 0
        self.process = os.getpid()
        self.report_unraisable = sys.unraisablehook

    @contextmanager
    def listening(self) -> Iterator[None]:
        with ExitStack() as restore:
            if os.name == 'posix' and threading.current_thread() is threading.main_thread():
                for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE):
                    # nohup ignores a signal on purpose. SIGPIPE is ignored by Python itself.
                    if number == signal.SIGPIPE or signal.getsignal(number) != signal.SIG_IGN:
                        restore.callback(signal.signal, number, signal.signal(number, self._stop))
                restore.callback(setattr, sys, 'unraisablehook', self.report_unraisable)
                sys.unraisablehook = self._stop_again
                if 'TORCHELASTIC_RUN_ID' in os.environ:
                    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
            yield

    def _stop(self, number: int, frame: object) -> None:
        if number == signal.SIGPIPE and not _discard_closed_output():
            return  # it came from a socket, whose user handles the error
        self.received = self.received or number
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # torch would report each worker's end
        if os.getpid() == self.process:
            raise KeyboardInterrupt
        sys.exit(128 + number)  # on which multiprocessing ends a forked worker in silence

    def _stop_again(self, unraisable: Any) -> None:
        """Python drops an exception that is raised inside a finalizer, and would carry on."""
        if not self.received:
            self.report_unraisable(unraisable)
        elif unraisable.exc_type is KeyboardInterrupt:
            threading.Timer(0.1, os.kill, [self.process, signal.SIGTERM]).start()


def _discard_closed_output() -> bool:
    """Send standard output and error nowhere if nothing reads them; say whether that was so."""
    streams = select.poll()
    for descriptor in (1, 2):
        streams.register(descriptor, select.POLLERR)
    for descriptor, _ in (closed := streams.poll(0)):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return bool(closed)


def _end_with(launcher: int) -> None:
    """A launcher that is killed outright cannot end its processes, so they watch it."""
    while os.getppid() == launcher:
        time.sleep(1)
    os.kill(os.getpid(), signal.SIGTERM)
