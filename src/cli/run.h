/* A whole run: every case of the plan, measured and handed to a sink. */
#ifndef POLYSTREAM_RUN_H
#define POLYSTREAM_RUN_H

#include "judge/floors.h"
#include "plan/case.h"
#include "ranks/ranks.h"

#include <stdatomic.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNAVAILABLE = 3,
    STATUS_SLOW = 4,
    STATUS_SIGNAL = 128,
};

/* Called on rank 0 only. */
struct sink {
    void (*begin_case)(const struct bench_case *bench, int number, int total);
    /* Both are false if the results could not be written, which ends the run. */
    bool (*row)(const struct row *row, const double *samples);
    bool (*end_case)(void);
    /* Why the exit status is not 0, where no row says it. */
    void (*complain)(const char *text);
};

struct run_context {
    const struct request *request;
    const struct platform *platform;
    const struct ranks *ranks;
    const struct sink *sink;
    struct floors *floors;
    const atomic_int *signal;
    bool dry; /* only announce the cases */

    /* Set by check_plan: */
    int case_count;
    bool runs_on_gpu[MAX_GPUS];

    int measured, failed, slow; /* this rank's rows */
    bool unwritten, broken_gpu;
    bool measured_on_gpu[MAX_GPUS];
    int stopped_by;
};

/* Refuses a plan that is too long, that no machine could run, or that differs between ranks. */
bool check_plan(struct run_context *run, struct error *error);
void run_plan(struct run_context *run);
/* The exit status, the same on all ranks. */
int conclude(struct run_context *run);

#endif
