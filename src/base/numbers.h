#pragma once

#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */
#include <time.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)
#define MOST_BYTES 0x1p50 /* in an array */

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t unit) {
    return divide_up(value, unit) * unit;
}

struct span {
    uint64_t first, count;
};

/* Share `index` of `shares` nearly equal ones. All but the last are whole multiples of `unit`. */
static inline struct span share_of(struct span whole, uint64_t index, uint64_t shares,
                                   uint64_t unit) {
    const uint64_t units = divide_up(whole.count, unit);
    const uint64_t each = units / shares;
    const uint64_t extra = units % shares;
    const uint64_t begin = MIN((index * each + MIN(index, extra)) * unit, whole.count);
    const uint64_t end = MIN(begin + (each + (index < extra)) * unit, whole.count);
    return (struct span){whole.first + begin, end - begin};
}

/* Taker `index`'s own items; or, with fewer items than takers, the one that it shares. */
static inline struct span take_or_share(uint64_t items, uint64_t index, uint64_t takers) {
    return takers <= items ? share_of((struct span){0, items}, index, takers, 1)
                           : (struct span){index * items / takers, MIN(items, 1)};
}

static inline double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline double now_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}
