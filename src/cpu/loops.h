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

struct loop_work {
    void *array[ARRAY_COUNT]; /* aligned to LINE_BYTES unless strided */
    uint64_t count, step;
    /* How much of `count` to do. Chunks that tile it, on whole lines, do every element once; with
     * several streams, a chunk is the same stretch of each. */
    struct span chunk;
    uint32_t passes;
    uint32_t streams, prefetch_bytes;
    double scalar;
    uint64_t element_bytes;
    /* LOOP_RANDOM only. Its chunk counts positions in the shuffled order of the granules. */
    uint64_t granule;       /* in elements; 0 in the other forms */
    uint64_t first_granule; /* how many come before `array` in its part */
    bool streaming;
};

struct loop_tally {
    double sum;
    uint64_t passes;
};

typedef struct loop_tally loop_function(const struct loop_work *work);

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
