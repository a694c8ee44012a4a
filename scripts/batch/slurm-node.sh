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
#SBATCH --no-requeue
#SBATCH --output=polystream-%j.out
set -eu

# Slurm signals job steps, not this script, so even one process starts through srun.
exec srun --cpu-bind=none "${POLYSTREAM:-polystream}" "$@" \
    --output "polystream-$SLURM_JOB_ID.csv"
