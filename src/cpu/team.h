/* The threads of a job: how many, where they are bound, and what share each has. */
#pragma once

#include "job/job.h"
#include "machine/topology.h"

/* Settles a CPU job's thread count and binding, and the caches that those threads use. */
bool team_describe(struct job *job, struct error *error);

/* Where each of a job's threads is bound, and how many there are. They come node by node, so that
 * the shares of one node are one stretch of each array. */
int place_team(const struct job *job, const struct hardware_thread **threads);

/* Those stretches, in an array of so many bytes. There is room for one more than there are nodes.
 */
struct node_range {
    int node;
    uint64_t end;
};
int list_node_ranges(const struct job *job, uint64_t bytes, struct node_range *ranges);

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

/* For filling and checking, over which a few threads would take seconds. Where the arrays are
 * beyond the caches, the cores that share the first thread's node and last-level cache join in.
 * Others cannot, because a chase would find lines in their caches. */
bool team_run_with_help(const struct job *job,
                        void (*work)(const struct member *member, void *context), void *context,
                        struct error *error);

static inline bool fits_in_caches(const struct job *job) {
    return footprint_bytes(job) <= job->processor.last_cache_bytes;
}

/* The thread's NUMA node, where others reach its share as fast as their own; or NO_STEALING if the
 * arrays fit in the caches, where they would not. */
int steal_domain(const struct member *member);

/* The same share for first touch, the kernel and the check. */
struct span member_share(const struct member *member, uint64_t elements);
