#!/usr/bin/env bash
# Install, then run the tests. Arguments go to pytest.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
# Much of the time goes to starting Python, so two files at once beat two threads.
OMP_NUM_THREADS=1 exec python -m pytest --numprocesses 2 --dist loadfile "$@"
