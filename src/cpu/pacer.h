/* The threads of a load. Each works through its own share at a set pace, for as long as the chase
 * on another core lasts, and goes on from there in the next sample. */
#pragma once

#include "cpu/workload.h"

struct load {
    /* All threads poll `stop`, so nothing that is written meanwhile shares its pair of lines. */
    _Alignas(128) atomic_bool stop;
    _Alignas(128) atomic_int started;
    atomic_int ended;
    bool left_early;    /* some threads had ended before the chase */
    uint64_t last_pass; /* the count to which FINISH_LOAD brings every thread */
    double unthrottled; /* passes that the whole load has made without a pace */
    struct load_thread {
        _Alignas(128) uint64_t position; /* in its share, through all passes so far */
        uint64_t unthrottled;            /* elements that it did meanwhile */
    } thread[];
};

/* NULL if out of memory. Released with free(). */
struct load *load_open(const struct job *job);
/* Before and after a sample whose mode is not RUN_PASSES. */
void load_prepare(struct load *load, const struct workload *workload);
void load_finish(struct load *load, const struct workload *workload, struct sample_result *result);
/* One thread's part of that sample. Returns its part of a sum. */
double load_run(struct load *load, struct workload *workload, const struct member *member);

/* For the chase's thread, before it starts its clock and after it stops it. */
void load_await(struct load *load, int threads);
void load_stop(struct load *load);
