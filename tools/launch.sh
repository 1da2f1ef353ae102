#!/usr/bin/env bash
# Usage: launch.sh PROCESSES SCRIPT [ARGUMENTS...]
# One process per GPU, or CPU processes where there is none.
# Several machines: set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
tools=$(dirname "${BASH_SOURCE[0]}")

if [[ ${NNODES:-1} == 1 && -z ${PORT:-} ]]; then
    rendezvous=(--standalone --local-addr 127.0.0.1)  # takes a free port
else
    rendezvous=(--nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}"
        --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}")
fi
PYTHONPATH="$tools/..${PYTHONPATH:+:$PYTHONPATH}" exec python -m rvos_mm.cli.launcher \
    "${rendezvous[@]}" --nproc-per-node "$1" "$tools/$2" "${@:3}" --launcher pytorch
