"""``rvos-mm test``, as a script."""

import sys

from rvos_mm.cli import main

if __name__ == '__main__':
    main(['test', *sys.argv[1:]])
