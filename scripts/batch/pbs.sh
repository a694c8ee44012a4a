#!/bin/sh
# Measures one whole node under PBS into polystream-JOB.csv:
#   POLYSTREAM_ARGS="--preset quick" qsub pbs.sh
# Where jobs are confined to what they ask for, add -l select=1:ncpus=N:ngpus=N:mem=Ngb.
#PBS -N polystream
#PBS -l select=1
#PBS -l place=exclhost
#PBS -l walltime=00:15:00
#PBS -r y
#PBS -j oe
#PBS -V
set -euf

cd "$PBS_O_WORKDIR"
# PBS sets this to the CPUs asked for, one by default, though the whole node is ours.
unset OMP_NUM_THREADS

results=polystream-$PBS_JOBID.csv
# A job that is run again keeps its id, and the only sign of its earlier runs is their file.
# But ids are reused, so an old file is another job's, and polystream must refuse to replace it.
resume=
[ -z "$(find "$results" -mtime -7 2>/dev/null)" ] || resume=--resume

# With exec, the scheduler's signals reach polystream itself.
# shellcheck disable=SC2086 # POLYSTREAM_ARGS holds several words.
exec "${POLYSTREAM:-polystream}" ${POLYSTREAM_ARGS-} $resume --output "$results"
