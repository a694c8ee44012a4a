#!/bin/sh
# Runs one preset per array task, each on a whole node, into polystream-JOB_TASK.csv.
# Arguments go to polystream:
#   sbatch slurm-array.sh --label after-upgrade
#   POLYSTREAM_PRESETS="links latency" sbatch --array=1-2 slurm-array.sh
#SBATCH --job-name=polystream
#SBATCH --array=1-4
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=30
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=polystream-%A_%a.out
set -eu

# A requeued job keeps its id, and so finds the rows of its earlier runs.
[ "${SLURM_RESTART_COUNT:-0}" = 0 ] || set -- "$@" --resume

presets=${POLYSTREAM_PRESETS:-cache threads numa latency}
preset=$(echo "$presets" | awk -v task="$SLURM_ARRAY_TASK_ID" 'task > 0 { print $task }')
if [ -z "$preset" ]; then
    echo "task $SLURM_ARRAY_TASK_ID has no preset: tasks count from 1 through '$presets'" >&2
    exit 2
fi

job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
# --exclusive gives the job all of the node's GPUs, but a step only those that were asked for by name.
gpus=
if [ -n "${SLURM_GPUS_ON_NODE-}" ] && ! scontrol show job "$job" | grep -q '^ *TresPer.*gpu'; then
    gpus=--gpus=$SLURM_GPUS_ON_NODE
fi

# Slurm signals job steps, not this script, so even one process starts through srun.
exec srun --cpu-bind=none ${gpus:+"$gpus"} "${POLYSTREAM:-polystream}" --preset "$preset" "$@" \
    --output "polystream-$job.csv"
