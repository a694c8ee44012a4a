/* A choice made concrete on this machine: jobs that start together. */
#ifndef POLYSTREAM_CASE_H
#define POLYSTREAM_CASE_H

#include "plan/plan.h"

struct bench_case {
    const struct choice *choice;
    struct places runners;
    struct job jobs[MAX_JOBS];
    int job_count;         /* 0: nobody asked for this by name, and the machine lacks it */
    struct error obstacle; /* why it cannot run */
    uint64_t memory_bytes; /* of all its arrays */
};

/* Settles who runs what where. Touches no device. */
void resolve_case(const struct choice *choice, const struct platform *platform,
                  struct bench_case *bench);
/* Settles threads and sizes, and checks that the arrays fit. */
void size_case(const struct platform *platform, struct bench_case *bench);

static inline bool can_run(const struct bench_case *bench) {
    return bench->job_count > 0 && bench->obstacle.cause == CAUSE_NONE;
}

/* Does the value chosen on this axis bear on the case? */
bool case_uses(const struct bench_case *bench, enum axis axis);

#endif
