#include "machine/topology.h"

#include <string.h>

static struct topology loaded;

const struct topology *topology(void) {
    return &loaded;
}

struct topology *load_topology(void) {
    /* Nodes without memory count as disallowed, and their cores would lose their node. */
    const bool ok =
        hwloc_topology_init(&loaded.hwloc) == 0 &&
        hwloc_topology_set_flags(loaded.hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
        hwloc_topology_set_type_filter(loaded.hwloc, HWLOC_OBJ_MEMCACHE,
                                       HWLOC_TYPE_FILTER_KEEP_ALL) == 0 &&
        hwloc_topology_load(loaded.hwloc) == 0;
    return ok ? &loaded : NULL;
}

hwloc_obj_t core_of(const struct topology *topology, hwloc_obj_t thread) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology->hwloc, HWLOC_OBJ_CORE, thread);
    return core != NULL ? core : thread;
}

hwloc_obj_t home_node_of(hwloc_obj_t thread) {
    hwloc_obj_t above = thread;
    while (above != NULL && above->memory_first_child == NULL) {
        above = above->parent;
    }
    /* Nodes without cores (HBM, CXL, a GPU's) hang beside the cores' own node, after it. */
    hwloc_obj_t node = above;
    while (node != NULL && node->type != HWLOC_OBJ_NUMANODE) {
        node = node->memory_first_child;
    }
    return node;
}

bool is_memory_side(hwloc_obj_t cache) {
    return cache->type == HWLOC_OBJ_MEMCACHE ||
           (cache->subtype != NULL && strcmp(cache->subtype, "MemorySideCache") == 0);
}

/* A cache's userdata holds the number of the last count that met it, which saves a search. */
static uintptr_t count_number;

void start_counting_caches(void) {
    count_number++;
}

bool is_new_cache(hwloc_obj_t cache) {
    const bool is_new = cache != NULL && (uintptr_t)cache->userdata != count_number;
    if (is_new) {
        cache->userdata = (void *)count_number; // NOLINT(performance-no-int-to-ptr)
    }
    return is_new;
}
