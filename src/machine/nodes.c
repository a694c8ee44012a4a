/* The NUMA nodes: what kind of memory each is, and which cores lie beside it. */
#include "machine/topology.h"

#include "base/numbers.h"
#include "base/system_file.h"

#include <string.h>

static enum node_kind kind_of(hwloc_obj_t node, const struct numa_node *described) {
    static const struct {
        const char *subtype;
        enum node_kind kind;
    } subtypes[] = {{"GPUMemory", NODE_GPU}, {"HBM", NODE_HBM}, {"MCDRAM", NODE_HBM},
                    {"CXL", NODE_CXL},       {"NVM", NODE_NVM}, {"DRAM", NODE_DRAM}};
    if (described->total_bytes == 0) {
        return NODE_EMPTY;
    }
    for (int i = 0; i < COUNT_OF(subtypes) && node->subtype != NULL; i++) {
        if (strncmp(node->subtype, subtypes[i].subtype, strlen(subtypes[i].subtype)) == 0) {
            return subtypes[i].kind;
        }
    }
    if (described->has_cores) {
        return NODE_DRAM;
    }
    /* With no cores beside it, it may as well be a GPU's, or DRAM whose cores are offline. */
    return hwloc_bitmap_iszero(node->cpuset) ? NODE_UNKNOWN : NODE_UNNAMED;
}

/* hwloc shows Knights Landing's as an L3 over the cores, and all others above their node. */
static uint64_t memory_cache_bytes(hwloc_obj_t node, hwloc_obj_t thread) {
    uint64_t bytes = node->parent->type == HWLOC_OBJ_MEMCACHE ? node->parent->attr->cache.size : 0;
    for (hwloc_obj_t above = thread; above != NULL; above = above->parent) {
        if (hwloc_obj_type_is_dcache(above->type) && is_memory_side(above)) {
            bytes = above->attr->cache.size;
        }
    }
    return bytes;
}

/* Where the system describes no nodes, hwloc makes up one, and may not know its size. */
static uint64_t size_of(hwloc_topology_t hwloc, hwloc_obj_t node) {
    if (node->attr->numanode.local_memory > 0 ||
        hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_NUMANODE) > 1) {
        return node->attr->numanode.local_memory;
    }
    return (uint64_t)system_number(system_open("/proc/meminfo"), "MemTotal:", 0) * KIB;
}

static struct numa_node describe_node(hwloc_topology_t hwloc, hwloc_obj_t node) {
    struct numa_node described = {
        .index = (int)node->os_index,
        .total_bytes = size_of(hwloc, node),
        .memory_allowed =
            hwloc_bitmap_isset(hwloc_topology_get_allowed_nodeset(hwloc), node->os_index),
    };
    hwloc_obj_t own_thread = NULL;
    for (hwloc_obj_t thread = NULL; (thread = hwloc_get_next_obj_inside_cpuset_by_type(
                                         hwloc, node->cpuset, HWLOC_OBJ_PU, thread)) != NULL;) {
        hwloc_obj_t home = home_node_of(thread);
        if (home == node) {
            own_thread = thread;
        } else if (home != NULL && home->os_index < MAX_NODES) {
            add_node(&described.beside, (int)home->os_index);
        }
    }
    described.has_cores = own_thread != NULL;
    described.kind = kind_of(node, &described);
    described.cache_bytes = memory_cache_bytes(node, own_thread);
    return described;
}

bool list_nodes(struct machine *machine, struct error *error) {
    hwloc_topology_t hwloc = topology()->hwloc;
    hwloc_const_nodeset_t all = hwloc_topology_get_topology_nodeset(hwloc);
    if (hwloc_bitmap_last(all) >= MAX_NODES) {
        return UNAVAILABLE(error, "NUMA node %d is past the limit of %d nodes",
                           hwloc_bitmap_last(all), MAX_NODES);
    }
    for (int index = hwloc_bitmap_first(all); index >= 0; index = hwloc_bitmap_next(all, index)) {
        machine->nodes[machine->node_count++] =
            describe_node(hwloc, hwloc_get_numanode_obj_by_os_index(hwloc, index));
    }
    return true;
}

/* hwloc reports a preferred node as a binding, and a container may refuse get_mempolicy. But
 * numa_maps gives the process's policy for each mapping that has none of its own, as the first has
 * not: "55d0c8a00000 bind:0-1 file=...", or "default", "local", "prefer (many):1" and so on. */
void read_memory_policy(struct machine *machine) {
    FILE *file = fopen("/proc/self/numa_maps", "re");
    if (file == NULL) {
        return;
    }
    char mode[40];
    char list[200];
    machine->user_memory_policy = fscanf(file, "%*x %39[a-z ()=|]:%199[-0-9,]", mode, list) == 2;
    (void)fclose(file);
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    if (machine->user_memory_policy && strncmp(mode, "bind", strlen("bind")) == 0 &&
        hwloc_bitmap_list_sscanf(nodes, list) == 0) {
        for (int n = 0; n < machine->node_count; n++) {
            machine->nodes[n].outside_policy = !hwloc_bitmap_isset(nodes, machine->nodes[n].index);
        }
    }
    hwloc_bitmap_free(nodes);
}
