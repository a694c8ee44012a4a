/* The granules that a thread visits next, worked out a little ahead so that they can be prefetched.
 * Included by cpu_stream.c. */
#ifndef POLYSTREAM_RANDOM_WALK_H
#define POLYSTREAM_RANDOM_WALK_H

#include "cpu/loops.h"
#include "cpu/vector.h"

enum {
    WALK_BATCH = 32,
    WALK_WINDOW = 2 * MAX_GRANULES_AHEAD,
    NEAR_GRANULES = 4, /* the distance of the prefetch to L1 */
};

struct walk {
    struct shuffle shuffle;
    uint64_t first, known;        /* positions: where it began, and how many from there it has */
    uint64_t window[WALK_WINDOW]; /* a ring; a few kB, so it stays in L1 */
};

/* Beyond the last position there is nothing to visit, and granule 0 stands in for the prefetch. */
static __attribute__((noinline)) void walk_extend(struct walk *walk) {
    const struct shuffle shuffle = walk->shuffle;
    const uint64_t first = walk->first + walk->known;
    uint64_t *restrict batch = &walk->window[walk->known % WALK_WINDOW];
    walk->known += WALK_BATCH;
    /* Almost no batch meets a gap, so all are tried without the loop that would stop vectors. */
    int64_t all_within = (int64_t)(first + WALK_BATCH - 1 - shuffle.count);
    for (int i = 0; i < WALK_BATCH; i++) {
        batch[i] = shuffle_square(shuffle, first, i);
        all_within &= (int64_t)(batch[i] - shuffle.count);
    }
    _Pragma("GCC unroll 1") for (int i = 0; i < WALK_BATCH && all_within >= 0; i++) {
        batch[i] = first + i < shuffle.count ? granule_at(shuffle, first + i) : 0;
    }
}

INLINE uint64_t walk_at(const struct walk *walk, uint64_t step) {
    return walk->window[step % WALK_WINDOW];
}

/* Streaming stores otherwise go in pairs, and two of AVX-512's vectors are more than a line. */
INLINE void stream_line(raw_vector *to, const raw_vector *values) {
#if VECTOR_BYTES == 64
    __asm__ volatile(MOVE_STREAMING : "=m"(to[0]) : "v"(values[0]));
#else
    UNROLLED for (int k = 0; k < LINE_BYTES / VECTOR_BYTES; k += 2) {
        stream_pair(&to[k], values[k], values[k + 1]);
    }
#endif
}

#endif
