/* One timed run of jobs that start together. */
#ifndef POLYSTREAM_RUNNER_H
#define POLYSTREAM_RUNNER_H

#include "measure/verify.h"

/* On the host's clock, which the ranks of a machine share. */
struct window {
    double start, end;
};

struct run_group {
    struct job *jobs[MAX_JOBS];
    struct evidence *evidence[MAX_JOBS];
    int count;
    void (*wait_for_others)(void); /* optional; called exactly once, just before the start */
    struct telemetry *telemetry;   /* optional, one per job: read while the jobs run */
    struct window *window;         /* optional: gets the time around the run */
};

/* Runs each job's run.passes and checks that they ran. `interval` is from the first start to the
 * last end. */
bool run_together(const struct run_group *group, double *interval, struct error *error);

/* The pass count nearest to `wanted` that the job's kernel and variant allow. */
uint32_t allowed_passes(const struct job *job, double wanted);

/* How long a sample should last when one pass takes this long. */
double sample_seconds(const struct job *job, double pass_seconds);

/* Runs the jobs, with equal passes, until it knows the time of a pass. */
bool time_one_pass(const struct run_group *group, double *seconds, struct error *error);

#endif
