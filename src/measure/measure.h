/* The one sampling loop. All ranks go through it together, also those whose case cannot run. */
#ifndef POLYSTREAM_MEASURE_H
#define POLYSTREAM_MEASURE_H

#include "base/statistics.h"
#include "measure/runner.h"
#include "plan/case.h"
#include "ranks/ranks.h"

#include <stdatomic.h>

struct measurement {
    struct bench_case *bench; /* its obstacle records whatever stops the whole case */
    const struct ranks *ranks;
    const atomic_int *signal; /* non-zero asks to stop */
    int stopped_by;           /* the signal, once all ranks know of it */

    int opened;
    bool warm;            /* the search was warm-up enough for a job that runs alone */
    bool crowded;         /* somewhere, ranks share a core or a GPU */
    struct window window; /* of the last sample; NaN if this rank did not run */
    struct evidence evidence[MAX_JOBS];
    double pass_estimate[MAX_JOBS];
    uint32_t passes[MAX_JOBS];               /* per sample */
    struct series pass_seconds[MAX_JOBS];    /* per sample */
    struct series intervals, rank_intervals; /* this rank's jobs; the longest of all ranks */
    int starved_samples[MAX_JOBS];
    struct error wrong[MAX_JOBS];
    struct telemetry telemetry[MAX_JOBS];
};

/* Allocates, fills, searches and warms up. */
void measure_begin(struct measurement *measurement);
/* Poisons, samples and checks. May be repeated. */
void measure_samples(struct measurement *measurement);
void measure_end(struct measurement *measurement);

#endif
