#!/usr/bin/env bash
# Install, train a small FTEA on generated videos, test it and draw the result.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
exec python -m rvos_mm quickstart "$@"
