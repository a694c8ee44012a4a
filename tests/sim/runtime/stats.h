/* What the process did, for the file that SIM_STATS names, and what it still holds. */
#pragma once

#include <stdint.h>

#define SIM_STATS(X)               \
    X(migrated_to_gpu_bytes)       \
    X(migrated_to_host_bytes)      \
    X(migrated_between_gpus_bytes) \
    X(evicted_bytes)               \
    X(link_to_gpu_bytes)           \
    X(link_to_host_bytes)          \
    X(link_between_gpus_bytes)     \
    X(peak_device_bytes)           \
    X(largest_copy_to_host_bytes)  \
    X(launches)                    \
    X(work_launches)               \
    X(dependent_launches)          \
    X(graphs_built)                \
    X(graph_launches)              \
    X(graph_event_nodes)           \
    X(copies)                      \
    X(batches)                     \
    X(prefetches)                  \
    X(expired_gates)               \
    X(peer_enables)                \
    X(peer_disables)               \
    X(managed_allocations)         \
    X(pageable_launches)           \
    X(pageable_copy_cpus)          \
    X(launching_cpus)              \
    X(keep_loads)                  \
    X(normal_work_after_keep)      \
    X(fills_after_keep)            \
    X(faults_injected)

struct sim_stats {
#define FIELD(name) uint64_t name;
    SIM_STATS(FIELD)
#undef FIELD
};

/* All must be 0 at exit. */
struct sim_held {
    int allocations, registrations, streams, events, graphs, peers;
};

extern struct sim_stats sim_stats;
extern struct sim_held sim_held;

/* A bit for each of the first 64 CPUs on which the calling thread may run. */
uint64_t cpus_of_thread(void);

static inline void raise_to(uint64_t *record, uint64_t value) {
    *record = value > *record ? value : *record;
}
