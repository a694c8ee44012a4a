/* What a case's arrays ask of each memory, against what that memory has. */
#ifndef POLYSTREAM_BUDGET_H
#define POLYSTREAM_BUDGET_H

#include "plan/case.h"

/* The largest array, the same for all jobs, with which the case fits; `smallest_free` is the free
 * space of the smallest memory that it uses. */
bool largest_array(const struct platform *platform, const struct bench_case *bench, double *bytes,
                   double *smallest_free, struct error *error);

/* Checks the sizes that the jobs have, and sets bench->memory_bytes. */
bool check_fit(const struct platform *platform, struct bench_case *bench, struct error *error);

#endif
