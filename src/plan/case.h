#pragma once

#include "plan/request.h"

/* Jobs that start together. They need not be alike. */
struct bench_case {
    struct job jobs[MAX_JOBS];
    int job_count;         /* 0: nobody asked for this by name, and the machine lacks it */
    struct error skip;     /* why it cannot run */
    struct places runners; /* each processor once */
    bool both_ways;
    bool optional;         /* a preset added it, and a healthy machine may refuse it */
    uint64_t needed_bytes; /* by all its arrays */
    struct sampling sampling;

    /* What sets it apart from the run's other cases. */
    int set;                               /* the command line of its preset */
    unsigned varying;                      /* a bit for each axis that has several values there */
    const struct value *value[AXIS_COUNT]; /* NULL where the axis bears on none of its jobs */
    int rank_distance; /* how far round the machine's ranks `each-rank` has got; else 0 */
    const char *asked_places[SIDE_COUNT]; /* as typed; NULL for `local` */
};

static inline bool can_run(const struct bench_case *bench) {
    return bench->job_count > 0 && bench->skip.cause == CAUSE_NONE;
}
