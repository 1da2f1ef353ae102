#!/usr/bin/env bash
set -euo pipefail
: "${3:?Usage: dist_test.sh CONFIG CHECKPOINT PROCESSES [options of test.py]}"
exec bash "$(dirname "${BASH_SOURCE[0]}")/launch.sh" "$3" test.py "$1" "$2" "${@:4}"
