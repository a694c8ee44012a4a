/* The CPU's inner loops: one set per instruction set, all from cpu_stream.c. */
#pragma once

#include "kernels/granules.h"
#include "stream.h"

enum {
    LINE_BYTES = 64,
    LONG_GRANULE_BYTES = 4 * LINE_BYTES, /* beyond it, a granule's whole lines go as vectors */
    MAX_GRANULES_AHEAD = 256,
};

enum loop_form {
    LOOP_TIGHT,     /* one stream, unrolled: for the caches */
    LOOP_STREAMS,   /* several distant streams at once: a core is limited by its misses in flight */
    LOOP_STREAMING, /* the same with stores that bypass the cache */
    LOOP_STRIDED,
    LOOP_RANDOM,
    LOOP_FORMS,
};

struct loop_set {
    bool has_streaming_stores;
    loop_function *loop[LOOP_KERNEL_COUNT][TYPE_COUNT][LOOP_FORMS];
    /* Both work on `span` of the pattern's elements; `data` is the whole buffer. */
    void (*fill[TYPE_COUNT])(void *data, const struct pattern *pattern, struct span span);
    struct comparison (*compare[TYPE_COUNT])(const void *data, const struct pattern *pattern,
                                             struct span span);
};

/* NULL if this processor or this build lacks the instruction set. */
const struct loop_set *loops_for(int isa);
int widest_isa(void);
