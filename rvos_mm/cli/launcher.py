"""``torchrun`` for ``tools/launch.sh``, without its tracebacks and its leftover folder."""

import logging
import signal
import sys
from tempfile import TemporaryDirectory

from .ending import ends_cleanly


@ends_cleanly
def main() -> None:
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    logging.disable(logging.ERROR)  # it would list each signal that it passes on
    try:
        with TemporaryDirectory() as logs:
            run.run(run.parse_args(['--log-dir', logs, *sys.argv[1:]]))
    except SignalException as error:
        sys.exit(128 + error.sigval)
    except ChildFailedError as error:
        rank, failure = error.get_first_failure()
        if failure.exitcode == 128 + signal.SIGPIPE:
            sys.exit(failure.exitcode)
        cause = failure.signal_name() if failure.exitcode < 0 else f'status {failure.exitcode}'
        sys.exit(f'Process {rank} ended with {cause}, so the others were stopped.')


if __name__ == '__main__':
    main()
