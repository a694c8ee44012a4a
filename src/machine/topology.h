/* Cores, caches and NUMA nodes, through hwloc, within what this process is allowed. */
#pragma once

#include "stream.h"

#include <hwloc.h>

struct hardware_thread {
    hwloc_obj_t object;
    hwloc_obj_t cache[CACHE_LEVELS], last_cache; /* NULL where there is none */
    int ranks_in_cache[CACHE_LEVELS];
    int node;
    bool is_small; /* an efficiency core */
    int sibling;   /* 0 for the first allowed thread of its core */
};

struct topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t allowed, small;
    int count;
    /* The allowed threads in the order in which a team takes them, by enum bind. */
    struct hardware_thread order[BIND_NONE][MAX_THREADS];
};

bool topology_load(struct machine *machine, struct error *error);
const struct topology *topology(void);

/* Fills topology->order and ->count from ->allowed. Both orders use every core before any core's
 * second thread, and fast cores before small ones. `close` follows the machine's order; `spread`
 * deals over the NUMA nodes, and within a node over its last-level caches. */
void order_threads(struct topology *topology);
/* The thread itself where hwloc knows no cores. */
hwloc_obj_t core_of(const struct topology *topology, hwloc_obj_t thread);

/* Fills the CPU quota and the memory really available, in all and on each node: the least that the
 * system, the enclosing cgroups (v1 or v2) and the resource limits allow. */
void read_limits(struct machine *machine);

/* After the start, `is_new_cache` is true once for each cache. */
void start_counting_caches(void);
bool is_new_cache(hwloc_obj_t cache);

/* nodes.c */
bool list_nodes(struct machine *machine, struct error *error);
void read_memory_policy(struct machine *machine);
/* Where a thread's pages go by default; NULL if that node is offline. */
hwloc_obj_t home_node_of(hwloc_obj_t thread);
bool is_memory_side(hwloc_obj_t cache);

/* model.c */
void name_processor(struct machine *machine);
void find_small_cores(hwloc_bitmap_t small);

/* peak.c. `team` is in the order of its nodes. */
double team_peak_gbps(const struct job *job, const struct hardware_thread *const *team, int count);
