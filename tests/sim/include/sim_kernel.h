/* What a kernel body, compiled for the host, shares with the simulator that runs it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SIM_PAGE_BYTES = 64 << 10,
    SIM_WINDOW_BITS = 9,
    SIM_PLACE_LIMIT = 32,
};

struct sim_index {
    unsigned x, y;
};

/* Part of one page that the running kernel is known to reach. */
struct sim_window {
    uintptr_t start;
    char *backing;
    uint32_t bytes;
    int place;
};

/* The kernel that is running. Pairs are indexed by whether the access writes. */
struct sim_running {
    struct sim_index thread, block, block_size, grid_size;
    uint64_t bytes[2][SIM_PLACE_LIMIT];
    uint64_t hops[SIM_PLACE_LIMIT];
    uint64_t keep_loads, thread_passes, waited_ns;
    int64_t awaited_stage_bytes;
    bool predecessor_awaited;
    struct sim_window windows[2][1 << SIM_WINDOW_BITS];
};

extern struct sim_running sim_running;
extern char sim_shared_memory[];

/* Fills the window, or reports why the kernel cannot make this access. */
void sim_open_window(struct sim_window *window, const void *address, size_t bytes, bool writes);
void sim_stage_expect(uint32_t bytes);
void sim_stage_copy(void *shared, const void *global, uint32_t bytes, bool keep);
void sim_stage_wait(void);

/* Checks an access of a power-of-two size, and says where its bytes are. */
static inline char *sim_reach(const void *address, size_t bytes, bool writes, int *place) {
    const uintptr_t at = (uintptr_t)address;
    const uint64_t hash = at / SIM_PAGE_BYTES * 0x9E3779B97F4A7C15U;
    struct sim_window *window = &sim_running.windows[writes][hash >> (64 - SIM_WINDOW_BITS)];
    if (at < window->start || at + bytes > window->start + window->bytes || at % bytes != 0) {
        sim_open_window(window, address, bytes, writes);
    }
    *place = window->place;
    return window->backing + (at - window->start);
}

/* The same, and charges for it. */
static inline char *sim_access(const void *address, size_t bytes, bool writes) {
    int place = 0;
    char *backing = sim_reach(address, bytes, writes, &place);
    sim_running.bytes[writes][place] += bytes;
    return backing;
}

#ifdef __cplusplus
}
#endif
