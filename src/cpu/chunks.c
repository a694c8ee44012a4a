#include "cpu/chunks.h"

#include <sched.h>

/* Chunks shrink towards the end of a share, so that all threads end together. */
static uint64_t chunk_size(const struct division *division, uint64_t left) {
    const uint64_t wanted = MIN(left / 4, division->largest) / division->smallest;
    return MIN(MAX(wanted, 1) * division->smallest, left);
}

static void empty_share(const struct division *division, int owner, uint32_t pass,
                        chunk_function *work, void *context) {
    struct share *share = &division->shares[owner];
    const uint64_t begin = pass * share->span.count;
    const uint64_t end = begin + share->span.count;
    for (uint64_t first = share->taken; first < end; first = share->taken) {
        const uint64_t count = chunk_size(division, end - first);
        if (atomic_compare_exchange_weak(&share->taken, &first, first + count)) {
            while (division->ordered_passes && share->finished < begin) {
                (void)sched_yield();
            }
            work(owner, (struct span){share->span.first + first - begin, count}, context);
            share->finished += count;
        }
    }
}

void take_chunks(const struct division *division, int taker, uint32_t pass, chunk_function *work,
                 void *context) {
    const int domain = division->domains[taker];
    for (int i = 0; i < (domain == NO_STEALING ? 1 : division->count); i++) {
        const int owner = (taker + i) % division->count;
        if (division->domains[owner] == domain) {
            empty_share(division, owner, pass, work, context);
        }
    }
}
