/* Cores, caches and NUMA nodes, through hwloc, within what this process is allowed. */
#pragma once

#include "machine/machine.h"

#include <hwloc.h>

#if HWLOC_API_VERSION < 0x20100
#error "polystream needs hwloc 2.1 or later; HWLOC_PREFIX names a private copy (docs/building.md)"
#endif

struct hardware_thread {
    hwloc_obj_t object, package;                 /* the latter is NULL if hwloc knows none */
    hwloc_obj_t cache[CACHE_LEVELS], last_cache; /* NULL where there is none */
    int ranks_in_cache[CACHE_LEVELS];
    int node;
    bool is_small; /* an efficiency core */
    int sibling;   /* 0 for the first allowed thread of its core */
};

/* Both orders use every core before any core's second thread, and fast cores before small ones.
 * ORDER_SPREAD deals over the sockets, within a socket over its NUMA nodes, and within a node over
 * its last-level caches. ORDER_CLOSE is the machine's own. */
enum { ORDER_SPREAD, ORDER_CLOSE, ORDER_COUNT };

struct topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t allowed, small;
    int count;
    /* The allowed threads, in the orders in which a team can take them. */
    struct hardware_thread order[ORDER_COUNT][MAX_THREADS];
};

/* Valid after discover_host. */
const struct topology *topology(void);
/* For discover_host, which fills in the rest. NULL if hwloc fails. */
struct topology *load_topology(void);

/* The thread itself where hwloc knows no cores. */
hwloc_obj_t core_of(const struct topology *topology, hwloc_obj_t thread);
/* Where a thread's pages go by default; NULL if that node is offline. */
hwloc_obj_t home_node_of(hwloc_obj_t thread);
bool is_memory_side(hwloc_obj_t cache);

/* After the start, `is_new_cache` is true once for each cache. */
void start_counting_caches(void);
bool is_new_cache(hwloc_obj_t cache);

/* thread_order.c. Fills topology->order and ->count from ->allowed. */
void order_threads(struct topology *topology);

/* The first allowed thread of a core, by its number; NULL if there is none. */
const struct hardware_thread *find_core(int number);

/* The smallest thing that two cores share, in the order of the column `distance`. */
enum distance {
    NO_DISTANCE,
    SAME_L2,
    SAME_L3,
    SAME_NODE,
    SAME_SOCKET,
    OTHER_SOCKET,
    DISTANCE_COUNT
};
enum distance distance_between(const struct hardware_thread *one,
                               const struct hardware_thread *other);
/* The number of a core at that distance from the given one, or else of the given one. */
int core_at_distance(int number, enum distance distance);

/* nodes.c */
bool list_nodes(struct machine *machine, struct error *error);
void read_memory_policy(struct machine *machine);

/* model.c */
void name_processor(struct machine *machine);
void find_small_cores(hwloc_bitmap_t small);

/* peak.c. Of the memory beside these threads, which are in the order of their nodes. NaN unless
 * they are on all of those nodes' cores, since a few cores cannot fill the channels. */
double peak_beside(const struct machine *machine, const struct hardware_thread *const *threads,
                   int count);
