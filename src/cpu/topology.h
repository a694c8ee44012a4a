/* Cores, caches and NUMA nodes, through hwloc, within what this process is allowed. */
#ifndef POLYSTREAM_TOPOLOGY_H
#define POLYSTREAM_TOPOLOGY_H

#include "stream.h"

#include <hwloc.h>

struct hardware_thread {
    hwloc_obj_t object;
    hwloc_obj_t cache[CACHE_LEVELS], last_cache; /* NULL where there is none */
    int node;
    int sibling; /* 0 for the first allowed thread of its core */
};

struct topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t allowed;
    int count;
    /* The allowed threads in the order in which a team takes them, by enum bind. */
    struct hardware_thread order[BIND_NONE][MAX_THREADS];
};

bool topology_load(struct machine *machine, struct error *error);
const struct topology *topology(void);

#endif
