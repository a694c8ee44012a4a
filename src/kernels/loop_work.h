/* One call of a kernel's loop by one CPU thread. */
#pragma once

#include "base/numbers.h"
#include "kernels/list.h"

#include <stdbool.h>

struct loop_work {
    void *array[ARRAY_COUNT]; /* aligned to a cache line unless strided */
    uint64_t count, step;
    /* How much of `count` to do. Chunks that tile it, on whole lines, do every element once; with
     * several streams, a chunk is the same stretch of each. */
    struct span chunk;
    uint32_t passes;
    uint32_t streams, prefetch_bytes;
    double scalar;
    uint64_t element_bytes;
    /* Under --random only, where the chunk counts positions in the shuffled order of the granules.
     */
    uint64_t granule;       /* in elements; else 0 */
    uint64_t first_granule; /* how many come before `array` in its segment */
    bool streaming;
};

struct loop_tally {
    double sum;
    uint64_t passes;
};

typedef struct loop_tally loop_function(const struct loop_work *work);
