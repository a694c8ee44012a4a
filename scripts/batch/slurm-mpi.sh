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

# --exclusive gives the job all of its nodes' GPUs, but a step only those that were asked for by name.
# Nodes may differ in how many they have, so the step asks for their total. Slurm refuses that if one
# node has none. The lines read here look like JOB_GRES=gpu:a100:8,gpu:h100:4 and Nodes=n1 ... GRES=.
gpus=$(scontrol --details show job "$SLURM_JOB_ID" | awk -F '[=,]' '
    /^ *TresPer.*gpu/ { named = 1 }
    /^ *Nodes=/ && !/[=,]gpu:/ { bare_node = 1 }
    /^ *JOB_GRES=/ { for (i = 2; i <= NF; i++) if (sub(/^gpu:(.*:)?/, "", $i)) total += $i }
    END {
        if (named || !total) exit
        if (!bare_node) { print "--gpus=" total; exit }
        print "slurm-mpi.sh: some nodes have no GPU, so Slurm may hide those of the others:",
            "submit the nodes with GPUs as a job of their own" >"/dev/stderr"
        exit 2
    }')

# Unbound, the ranks of a node divide all its cores among themselves.
exec srun --cpu-bind=none ${gpus:+"$gpus"} "${POLYSTREAM_MPI:-polystream-mpi}" "$@" \
    --output "polystream-$SLURM_JOB_ID.csv"
