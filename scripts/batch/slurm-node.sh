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

# --exclusive gives the job all of the node's GPUs, but a step only those that were asked for by name.
gpus=
if [ -n "${SLURM_GPUS_ON_NODE-}" ] && ! scontrol show job "$SLURM_JOB_ID" | grep -q '^ *TresPer.*gpu'; then
    gpus=--gpus=$SLURM_GPUS_ON_NODE
fi

# Slurm signals job steps, not this script, so even one process starts through srun.
exec srun --cpu-bind=none ${gpus:+"$gpus"} "${POLYSTREAM:-polystream}" "$@" \
    --output "polystream-$SLURM_JOB_ID.csv"
