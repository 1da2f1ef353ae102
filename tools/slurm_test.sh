#!/usr/bin/env bash
set -euo pipefail
: "${4:?Usage: slurm_test.sh PARTITION JOB_NAME CONFIG CHECKPOINT [options of test.py]}"
exec bash "$(dirname "${BASH_SOURCE[0]}")/slurm.sh" "$1" "$2" test.py "${@:3}"
