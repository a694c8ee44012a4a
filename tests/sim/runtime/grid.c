#include "grid.h"

#include "faults.h"
#include "ipc.h"
#include "kernel_table.h"
#include "pageable.h"
#include "peers.h"
#include "properties.h"
#include "residency.h"
#include "stats.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)PLACE_COUNT <= (int)SIM_PLACE_LIMIT, "a kernel counts bytes by place");

struct sim_running sim_running;
_Alignas(128) char sim_shared_memory[MAX_SM_SHARED_BYTES];

static struct {
    struct operation *operation;
    enum fault fault;
    bool touched_pageable;
    jmp_buf escape;
} current;

static _Noreturn void refuse(const void *address, const char *reason) {
    sim_violation("the %s kernel on GPU %d touched %p: %s", current.operation->launch.kernel->name,
                  current.operation->gpu, address, reason);
}

static int reach_allocation(const struct allocation *allocation, const void *address, bool writes) {
    const int gpu = current.operation->gpu;
    if (allocation->kind == MEMORY_MANAGED) {
        return page_touch(page_at(allocation, address), gpu, writes, &current.operation->cost);
    }
    if (is_imported(allocation) && allocation->importer != gpu) {
        refuse(address, "another process's memory, mapped for another GPU");
    }
    if (!is_imported(allocation) && allocation->place != HOST && allocation->place != gpu) {
        const enum peer_access access = peer_access(gpu, allocation->place);
        if (access == PEER_OFF) {
            refuse(address, "peer access is not enabled");
        }
        if (access ==
            PEER_IGNORED) { /* not the caller's mistake, so it gets the hardware's error */
            sim_break(cudaErrorIllegalAddress);
            longjmp(current.escape, 1);
        }
    }
    return allocation->place;
}

static bool is_tally(const void *address) {
    const struct gpu_args *args = &current.operation->launch.args;
    const struct gpu_tally *tally = current.operation->launch.kernel->helper == HELPER_CHASE
                                        ? args->chase.tally
                                        : args->work.tally;
    return (uintptr_t)address - (uintptr_t)tally < sizeof *tally;
}

void sim_open_window(struct sim_window *window, const void *address, size_t bytes, bool writes) {
    static _Alignas(VECTOR_BYTES) char discarded[SIM_PAGE_BYTES];
    const struct allocation *allocation = allocation_at(address);
    const char *origin = allocation != NULL ? allocation->address : NULL;
    const size_t offset = (uintptr_t)address - (uintptr_t)origin;
    const char *start = (const char *)address - offset % SIM_PAGE_BYTES;
    size_t window_bytes = SIM_PAGE_BYTES;
    int place = HOST;
    if (current.operation->launch.is_dependent && !sim_running.predecessor_awaited) {
        refuse(address, "a dependent launch has not waited for the kernel before it");
    }
    if ((uintptr_t)address % bytes != 0) {
        refuse(address, "misaligned");
    }
    if (allocation != NULL ? !allocation_holds(allocation, address, bytes)
                           : address_is_stray(address)) {
        refuse(address, "freed or out of bounds");
    }
    if (allocation != NULL) {
        const size_t left = allocation->bytes - (size_t)(start - origin);
        window_bytes = left < window_bytes ? left : window_bytes;
        place = reach_allocation(allocation, address, writes);
    } else if (sim_has(FEATURE_PAGEABLE)) {
        current.touched_pageable = true;
        place = pageable_stays_on_host(address) ? HOST : current.operation->gpu;
    } else {
        refuse(address, "pageable, or no memory at all");
    }
    const bool to_peer =
        is_imported(allocation) || (place != HOST && place != current.operation->gpu);
    const bool dropped = writes && fault_drops_write(current.fault, to_peer) && !is_tally(address);
    *window = (struct sim_window){(uintptr_t)start, dropped ? discarded : backing_of(start),
                                  (uint32_t)window_bytes, place};
}

void sim_stage_expect(uint32_t bytes) {
    if (sim_settings()->capability < 90) {
        sim_violation("a kernel stages through shared memory below compute capability 9.0");
    }
    sim_running.awaited_stage_bytes = bytes;
}

void sim_stage_copy(void *shared, const void *global, uint32_t bytes, bool keep) {
    const size_t offset = (size_t)((char *)shared - sim_shared_memory);
    if (offset + bytes > current.operation->launch.shared_bytes) {
        refuse(global, "staged beyond the dynamic shared memory");
    }
    if (offset % VECTOR_BYTES != 0 || bytes % VECTOR_BYTES != 0) {
        refuse(global, "misaligned staging");
    }
    for (uint32_t done = 0; done < bytes; done += VECTOR_BYTES) {
        memcpy((char *)shared + done, sim_access((const char *)global + done, VECTOR_BYTES, false),
               VECTOR_BYTES);
    }
    sim_running.keep_loads += keep ? bytes / VECTOR_BYTES : 0;
    sim_running.awaited_stage_bytes -= bytes;
}

void sim_stage_wait(void) {
    sim_violation("a kernel waits for other bytes than it staged");
}

/* As in tests/faults.c, FAULT can skip a granule or repeat one: here, a random kernel's first
 * thread runs no times, or twice. */
static int runs_of_first_thread(const struct operation *operation) {
    const char *fault = getenv("FAULT");
    if (fault == NULL || operation->launch.kernel->helper != NOT_A_HELPER ||
        operation->launch.args.work.order.packs == 0) {
        return 1;
    }
    return 1 - (strcmp(fault, "skip-granule") == 0) + (strcmp(fault, "repeat-granule") == 0);
}

static void run_threads(const struct operation *operation) {
    /* device_ops.cuh makes the kernels take their arguments by reference. */
    void (*body)(const struct gpu_args *) = NULL;
    memcpy((void *)&body, (const void *)&operation->launch.kernel->function, sizeof body);
    const dim3 grid = operation->launch.grid;
    const unsigned threads = operation->launch.block.x;
    sim_running.grid_size = (struct sim_index){grid.x, grid.y};
    sim_running.block_size = (struct sim_index){threads, 1};
    int runs = runs_of_first_thread(operation);
    for (unsigned row = 0; row < grid.y; row++) {
        for (unsigned block = 0; block < grid.x; block++) {
            sim_running.block = (struct sim_index){block, row};
            for (unsigned thread = 0; thread < threads; thread++) {
                sim_running.thread.x = thread;
                for (; runs > 0; runs--) {
                    body(&operation->launch.args);
                }
                runs = 1;
            }
        }
    }
}

void grid_run(struct operation *operation, enum fault fault) {
    memset(&sim_running, 0, sizeof sim_running);
    current.operation = operation;
    current.fault = fault;
    current.touched_pageable = false;
    if (setjmp(current.escape) == 0) {
        run_threads(current.operation);
    }
    sim_stats.pageable_launches += current.touched_pageable;
    residency_evict(&current.operation->cost);
}
