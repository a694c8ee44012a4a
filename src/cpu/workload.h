/* A job's passes as calls of its loop, on the chunks that each thread takes. */
#pragma once

#include "cpu/pool.h"
#include "cpu/team.h"
#include "cpu/variants.h"

struct workload {
    struct pool pool;
    bool equal_time; /* in this sample, which then uses the pool */
    struct cpu_variant variant;
    loop_function *loop;
    struct division division;
    const struct sample *sample;
    uint64_t granules_wanted;       /* in one pass */
    _Atomic uint64_t granules_done; /* in all, as the loops count them */
};

/* False if out of memory. */
bool workload_open(struct workload *workload, const struct job *job);
void workload_close(struct workload *workload);

/* Readies the shares for a sample. */
void workload_divide(struct workload *workload, const struct sample *sample);
/* One thread's part of it. Returns its part of a sum. */
double workload_run(struct workload *workload, const struct member *member);
/* The same on whatever chunks of the thread's own share `next` gives, until it returns false. */
double workload_run_chunks(struct workload *workload, const struct member *member,
                           bool (*next)(struct span *chunk, void *context), void *context);
uint64_t workload_passes_done(const struct workload *workload);
/* After a sample of equal time: levels its threads' passes where the check needs that, and proves
 * that each thread's loops did what it took. */
bool workload_complete(struct workload *workload, struct sample *sample, struct error *error);
