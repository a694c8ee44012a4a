/* The links that a pass's bytes cross. */
#pragma once

#include "stream.h"

struct link_traffic {
    double bytes;     /* 0 if nothing crosses a link */
    double peak_gbps; /* one way; NaN if unknown */
    bool is_nvlink;
};

/* The busier direction of the busiest link, for `passes[j]` passes of each job. */
struct link_traffic busiest_link(const struct job *jobs, const double *passes, int count);
