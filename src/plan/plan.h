/* From a request to its cases. They are made one at a time, and are the same on every rank. */
#pragma once

#include "plan/case.h"
#include "ranks/ranks.h"

struct plan {
    const struct request *request;
    const struct platform *platform;
    int case_count;
    bool runs_on_gpu[MAX_GPUS];
};

/* Refuses a plan that is too long, that no machine could run, that differs between ranks, or in
 * which a typed option reaches no job. */
bool make_plan(struct plan *plan, const struct request *request, const struct platform *platform,
               const struct ranks *ranks, struct error *error);
/* The case is valid until `visit` returns. Stops, and returns false, when `visit` does. */
bool for_each_case(const struct plan *plan, bool (*visit)(const struct bench_case *, void *),
                   void *context);
