#ifndef POLYSTREAM_SEARCH_H
#define POLYSTREAM_SEARCH_H

#include "measure/runner.h"

struct estimate {
    double pass_seconds;
    bool from_trials; /* and not from one run, which anything may have interrupted */
};

/* Selects the fastest variant, or the one asked for, and estimates the time of its pass. The group
 * is one job, or twins: what is fastest alone tends to starve the other direction. Nothing timed
 * here is reported. */
bool choose_variant(const struct run_group *group, struct estimate *estimate, struct error *error);

#endif
