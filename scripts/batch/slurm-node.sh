#!/bin/sh
# Measures one whole node into polystream-JOB.csv. Arguments go to polystream:
#   sbatch slurm-node.sh --preset quick
#SBATCH --job-name=polystream
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=15
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=polystream-%j.out
set -eu

# A requeued job keeps its id, and so finds the rows of its earlier runs.
[ "${SLURM_RESTART_COUNT:-0}" = 0 ] || set -- "$@" --resume

# Slurm signals job steps, not this script, so even one process starts through srun.
exec srun --cpu-bind=none "${POLYSTREAM:-polystream}" "$@" \
    --output "polystream-$SLURM_JOB_ID.csv"
