#!/usr/bin/env bash
set -euo pipefail
: "${2:?Usage: dist_train.sh CONFIG PROCESSES [options of train.py]}"
exec bash "$(dirname "${BASH_SOURCE[0]}")/launch.sh" "$2" train.py "$1" "${@:3}"
