/* Equal time. Arrays that fit in the caches cannot be stolen from, since each share is fast only on
 * its own core. If every thread made the same passes, the slowest core would set the time for all,
 * and in a millisecond some core is always slow. So the sample's work is one pool, from which
 * threads take portions for their own shares until it is empty. They end together, and between them
 * they have done exactly the work that the sample counts. */
#pragma once

#include "cpu/chunks.h"

struct pool {
    _Alignas(128) _Atomic int64_t left; /* elements; below 0 once it is empty */
    _Alignas(128) uint64_t shortest_portion;
    uint32_t first_passes, most_passes; /* of one thread */
};

/* Some whole passes over a share, or one stretch of one pass. */
struct portion {
    struct span chunk;
    uint32_t passes;
};

/* With the work of so many passes over all the shares, which have not been taken from yet. */
void fill_pool(struct pool *pool, const struct division *division, uint32_t passes,
               uint32_t most_passes, bool whole_passes);
/* Thread `taker`'s next portion; false if it has none left. */
bool take_portion(struct pool *pool, const struct division *division, int taker,
                  struct portion *portion);
/* The same outside the pool, until the thread has made so many passes in all. */
bool catch_up(const struct division *division, int taker, uint32_t passes, struct portion *portion);
