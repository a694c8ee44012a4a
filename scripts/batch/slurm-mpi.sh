#!/bin/sh
# Measures many nodes at once into polystream-JOB.csv; polystream-JOB.out names the slow ones.
# Arguments go to polystream-mpi:
#   sbatch --nodes=64 slurm-mpi.sh --kernel triad
# Where the site's default does not suit your MPI, export SLURM_MPI_TYPE=pmix (Open MPI) or
# pmi2 (MPICH) first.
#SBATCH --job-name=polystream
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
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

# Unbound, the ranks of a node divide all its cores among themselves.
exec srun --cpu-bind=none "${POLYSTREAM_MPI:-polystream-mpi}" "$@" \
    --output "polystream-$SLURM_JOB_ID.csv"
