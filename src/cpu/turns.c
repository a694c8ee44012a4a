#include "cpu/turns.h"

/* A turn is a quarter of a thread's part of what is left, so a core at a quarter of the others'
 * speed still ends with them. Turns shrink to a 128th of the sample, which bounds the idle time at
 * its end. That makes about 20 turns for each thread, and each costs two cache misses. */
enum { TURNS_AHEAD = 4, TURNS_IN_A_SAMPLE = 128 };

void fill_pool(struct pool *pool, const struct division *division, uint32_t passes,
               uint32_t most_passes, bool whole_passes) {
    uint64_t pass = 0;
    uint64_t shortest = division->smallest;
    for (int i = 0; i < division->count; i++) {
        pass += division->shares[i].span.count;
        shortest = MAX(shortest, whole_passes ? division->shares[i].span.count : 0);
    }
    /* First turns are handed out here, or all threads would queue for the pool as the clock starts.
     * Each is at least a pass, so every element is timed. */
    pool->first_passes = MAX(passes / TURNS_AHEAD, 1);
    pool->left = (int64_t)((passes - pool->first_passes) * pass);
    pool->shortest_turn = MAX(shortest, passes * pass / division->count / TURNS_IN_A_SAMPLE);
    pool->most_passes = (uint32_t)MIN(most_passes, (uint64_t)TURNS_AHEAD * passes);
}

/* About `wanted` elements from where the thread is, but none beyond pass `last`. */
static struct turn next_turn(const struct division *division, int taker, uint64_t wanted,
                             uint32_t last) {
    const struct share *share = &division->shares[taker];
    const uint64_t length = share->span.count;
    if (share->taken == last * length) {
        return (struct turn){.passes = 0};
    }
    const uint64_t offset = share->taken % length;
    if (offset == 0 && wanted >= length) {
        return (struct turn){share->span, MIN(wanted / length, last - share->taken / length)};
    }
    const uint64_t count = round_up(MIN(wanted, length), division->smallest);
    return (struct turn){{share->span.first + offset, MIN(count, length - offset)}, 1};
}

bool catch_up(const struct division *division, int taker, uint32_t passes, struct turn *turn) {
    *turn = next_turn(division, taker, UINT64_MAX, passes);
    division->shares[taker].taken += turn->passes * turn->chunk.count;
    return turn->passes > 0;
}

bool take_turn(struct pool *pool, const struct division *division, int taker, struct turn *turn) {
    if (division->shares[taker].taken == 0) {
        return catch_up(division, taker, pool->first_passes, turn);
    }
    const uint64_t fair = (uint64_t)MAX(pool->left, 0) / division->count / TURNS_AHEAD;
    *turn = next_turn(division, taker, MAX(fair, pool->shortest_turn), pool->most_passes);
    const int64_t left = atomic_fetch_sub(&pool->left, turn->passes * turn->chunk.count);
    if (left <= 0 || turn->passes == 0) {
        return false;
    }
    turn->passes = MIN(turn->passes, divide_up(left, turn->chunk.count));
    division->shares[taker].taken += turn->passes * turn->chunk.count;
    return true;
}
