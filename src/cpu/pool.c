#include "cpu/pool.h"

/* A portion is a quarter of a thread's part of what is left, so a core at a quarter of the others'
 * speed still ends with them. Portions shrink to a 128th of the sample, which bounds the idle time
 * at its end. That makes about 20 portions for each thread, and each costs two cache misses. */
enum { PORTIONS_AHEAD = 4, PORTIONS_IN_A_SAMPLE = 128 };

void fill_pool(struct pool *pool, const struct division *division, uint32_t passes,
               uint32_t most_passes, bool whole_passes) {
    uint64_t pass = 0;
    uint64_t shortest = division->smallest;
    for (int i = 0; i < division->count; i++) {
        pass += division->shares[i].span.count;
        shortest = MAX(shortest, whole_passes ? division->shares[i].span.count : 0);
    }
    /* First portions are handed out here, or all threads would queue for the pool as the clock
     * starts. Each is at least a pass, so every element is timed. */
    pool->first_passes = MAX(passes / PORTIONS_AHEAD, 1);
    pool->left = (int64_t)((passes - pool->first_passes) * pass);
    pool->shortest_portion = MAX(shortest, passes * pass / division->count / PORTIONS_IN_A_SAMPLE);
    pool->most_passes = (uint32_t)MIN(most_passes, (uint64_t)PORTIONS_AHEAD * passes);
}

/* About `wanted` elements from where the thread is, but none beyond pass `last`. */
static struct portion next_portion(const struct division *division, int taker, uint64_t wanted,
                                   uint32_t last) {
    const struct share *share = &division->shares[taker];
    const uint64_t length = share->span.count;
    if (share->taken == last * length) {
        return (struct portion){.passes = 0};
    }
    const uint64_t offset = share->taken % length;
    if (offset == 0 && wanted >= length) {
        return (struct portion){share->span, MIN(wanted / length, last - share->taken / length)};
    }
    const uint64_t count = round_up(MIN(wanted, length), division->smallest);
    return (struct portion){{share->span.first + offset, MIN(count, length - offset)}, 1};
}

bool catch_up(const struct division *division, int taker, uint32_t passes,
              struct portion *portion) {
    *portion = next_portion(division, taker, UINT64_MAX, passes);
    division->shares[taker].taken += portion->passes * portion->chunk.count;
    return portion->passes > 0;
}

bool take_portion(struct pool *pool, const struct division *division, int taker,
                  struct portion *portion) {
    if (division->shares[taker].taken == 0) {
        return catch_up(division, taker, pool->first_passes, portion);
    }
    const uint64_t fair = (uint64_t)MAX(pool->left, 0) / division->count / PORTIONS_AHEAD;
    *portion = next_portion(division, taker, MAX(fair, pool->shortest_portion), pool->most_passes);
    const int64_t left = atomic_fetch_sub(&pool->left, portion->passes * portion->chunk.count);
    if (left <= 0 || portion->passes == 0) {
        return false;
    }
    portion->passes = MIN(portion->passes, divide_up(left, portion->chunk.count));
    division->shares[taker].taken += portion->passes * portion->chunk.count;
    return true;
}
