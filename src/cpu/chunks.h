/* How a team divides a run. Each thread has its own share of the arrays, and takes it a chunk at a
 * time. One that is done takes chunks of its neighbours' shares: otherwise the slowest core, which
 * may be a small one or share its time, would set the figure for all. */
#pragma once

#include "base/numbers.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { NO_STEALING = -1 };

/* Aligned to two lines, which Intel's cores fetch as a pair. */
struct share {
    _Alignas(128) _Atomic uint64_t taken; /* elements, over all passes so far */
    _Atomic uint64_t finished;
    struct span span; /* what one pass covers */
};

struct division {
    struct share *shares;
    int *domains; /* threads help those with the same number */
    int count;
    uint64_t smallest, largest; /* chunk; all but a share's last are multiples of the smallest */
    bool ordered_passes;        /* a pass starts on a share when the one before has ended */
};

typedef void chunk_function(int owner, struct span chunk, void *context);

/* Does thread `taker`'s part of one pass, and returns once all of its domain's is taken. So
 * no thread runs ahead, and no chunk comes round again while it is still in a cache. */
void take_chunks(const struct division *division, int taker, uint32_t pass, chunk_function *work,
                 void *context);
