#!/usr/bin/env bash
set -euo pipefail
: "${4:?Usage: slurm_train.sh PARTITION JOB_NAME CONFIG WORK_DIR [options of train.py]}"
exec bash "$(dirname "${BASH_SOURCE[0]}")/slurm.sh" "$1" "$2" train.py "$3" --work-dir "${@:4}"
