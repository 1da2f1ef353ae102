"""``rvos-mm train``, as a script."""

import sys

from rvos_mm.cli import main

if __name__ == '__main__':
    main(['train', *sys.argv[1:]])
