#!/usr/bin/env bash
# Usage: slurm.sh PARTITION JOB_NAME SCRIPT [ARGUMENTS...]
# Runs launch.sh once on each node. GPUS, GPUS_PER_NODE, CPUS_PER_TASK and SRUN_ARGS are mmdet's.
set -euo pipefail
gpus=${GPUS:-8}
per_node=${GPUS_PER_NODE:-$((gpus < 8 ? gpus : 8))}
if ((gpus % per_node)); then
    echo "Error: GPUS=$gpus is not a multiple of GPUS_PER_NODE=$per_node." >&2
    exit 1
fi

# The port follows from the job and its step, so that two runs on one node do not collide.
on_node='export NNODES=$SLURM_STEP_NUM_NODES NODE_RANK=$SLURM_NODEID
export MASTER_ADDR=$(scontrol show hostnames "$SLURM_STEP_NODELIST" | head -n 1)
export PORT=${PORT:-$((20000 + (SLURM_JOB_ID * 7 + SLURM_STEP_ID) % 10000))}
exec bash "$@"'

exec srun --partition "$1" --job-name "$2" --nodes $((gpus / per_node)) --ntasks-per-node 1 \
    --gres "gpu:$per_node" --cpus-per-task $((${CPUS_PER_TASK:-5} * per_node)) \
    --kill-on-bad-exit=1 ${SRUN_ARGS:-} \
    bash -c "$on_node" bash "$(dirname "${BASH_SOURCE[0]}")/launch.sh" "$per_node" "${@:3}"
