#!/bin/sh
# Measures one whole node under LSF into polystream-JOB.csv, or polystream-JOB_INDEX.csv in an array:
#   POLYSTREAM_ARGS="--preset quick" bsub < lsf.sh
# Where GPUs are scheduled, add -gpu num=N.
#BSUB -J polystream
#BSUB -n 1
#BSUB -x
#BSUB -W 15
#BSUB -wa USR1
#BSUB -wt 1
#BSUB -r
#BSUB -o polystream-%J.out
set -euf

job=$LSB_JOBID
[ "${LSB_JOBINDEX:-0}" = 0 ] || job=${job}_$LSB_JOBINDEX

results=polystream-$job.csv
# A job that is run again keeps its id, and the only sign of its earlier runs is their file.
# But ids are reused, so an old file is another job's, and polystream must refuse to replace it.
resume=
[ -z "$(find "$results" -mtime -7 2>/dev/null)" ] || resume=--resume

# With exec, the scheduler's signals reach polystream itself.
# shellcheck disable=SC2086 # POLYSTREAM_ARGS holds several words.
exec "${POLYSTREAM:-polystream}" ${POLYSTREAM_ARGS-} $resume --output "$results"
