/* The bytes that a pass counts, and the links that they cross. */
#ifndef POLYSTREAM_TRAFFIC_H
#define POLYSTREAM_TRAFFIC_H

#include "stream.h"

uint64_t pass_bytes(const struct job *job);

/* The busier direction of the busiest link. */
struct link_load {
    double bytes;     /* 0 if nothing crosses a link */
    double peak_gbps; /* one way; NaN if unknown */
};

/* For `passes[j]` passes of each job. */
struct link_load busiest_link(const struct job *jobs, const uint32_t *passes, int count);

/* Do a job's managed pages come to its processor, rather than being used where they are? */
bool migrates(const struct job *job);

#endif
