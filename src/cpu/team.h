/* The threads of a job: how many, where they are bound, and what share each has. */
#pragma once

#include "stream.h"

/* Settles a CPU job's thread count and binding, and the caches that those threads use. */
bool team_describe(struct job *job, struct error *error);

struct member {
    const struct job *job;
    int job_index;
    int index, count; /* within the job */
};

/* Calls `work` on every thread of all the jobs, bound, inside one parallel region. A GPU job's team
 * is the default one, for filling and checking its host memory. */
bool team_run(const struct job *const *jobs, int count,
              void (*work)(const struct member *member, void *context), void *context,
              struct error *error);

/* The thread's NUMA node, where others reach its share as fast as their own; or NO_STEALING if the
 * arrays fit in the caches, where they would not. */
int steal_domain(const struct member *member);

/* The same share for first touch, the kernel and the check. */
struct span member_share(const struct member *member, uint64_t elements);
