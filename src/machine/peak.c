/* The theoretical rate of the host's memory, by NUMA node. */
#include "machine/topology.h"

#include <math.h>

/* Nodes on equally many channels still differ by what the kernel and the firmware keep back. */
static const double alike_fraction = 0.92;

static hwloc_obj_t object_of(const struct numa_node *node) {
    return hwloc_get_numanode_obj_by_os_index(topology()->hwloc, node->index);
}

static bool is_on_channels(const struct numa_node *node) {
    return node->kind == NODE_DRAM && node->has_cores;
}

/* Negative for a node that spans several. */
static int socket_of(const struct numa_node *node) {
    for (hwloc_obj_t above = object_of(node); above != NULL; above = above->parent) {
        if (above->type == HWLOC_OBJ_PACKAGE) {
            return (int)above->logical_index;
        }
    }
    return -1;
}

struct family {
    int nodes;
    bool alike;
};

/* The nodes of one socket, or of all if that is negative. */
static struct family family_of(const struct machine *machine, int socket) {
    int count = 0;
    double least = INFINITY;
    double most = 0;
    for (const struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        if (node->has_cores && (socket < 0 || socket_of(node) == socket)) {
            count++;
            least = fmin(least, is_on_channels(node) ? (double)node->total_bytes : 0);
            most = fmax(most, (double)node->total_bytes);
        }
    }
    return (struct family){count, least > alike_fraction * most};
}

static double node_peak(const struct machine *machine, const struct numa_node *node, bool given) {
    const struct dimms *dimms = &machine->dimms;
    const struct family all = family_of(machine, -1);
    const int socket = socket_of(node);
    if (all.nodes == 1) {
        return machine->peak_gbps;
    }
    if (socket < 0 || socket >= MAX_SOCKETS) {
        return NAN;
    }
    const struct family own = family_of(machine, socket);
    if (given) {
        return all.alike && own.nodes == 1 ? machine->peak_gbps / all.nodes : NAN;
    }
    /* A socket that is split into nodes deals its channels evenly only if they can be divided. */
    const bool even = own.nodes == 1 ||
                      (all.alike && dimms->sockets_alike && dimms->channels_used % all.nodes == 0);
    return even ? dimms->socket_peak_gbps[socket] / own.nodes : NAN;
}

void cpu_set_peak(struct machine *machine, double given_gbps) {
    machine->peak_gbps = given_gbps == 0 ? machine->dimms.peak_gbps : given_gbps;
    for (struct numa_node *node = machine->nodes; node < machine->nodes + machine->node_count;
         node++) {
        node->peak_gbps = is_on_channels(node) && !isnan(machine->peak_gbps)
                              ? node_peak(machine, node, given_gbps != 0)
                              : NAN;
    }
}

/* Also those that this process may not use. */
static int all_cores_of(const struct numa_node *node) {
    return hwloc_get_nbobjs_inside_cpuset_by_type(topology()->hwloc, object_of(node)->cpuset,
                                                  HWLOC_OBJ_CORE);
}

double peak_beside(const struct machine *machine, const struct hardware_thread *const *threads,
                   int count) {
    double peak = 0;
    int nodes = 0;
    for (int first = 0, end = 0; first < count; first = end, nodes++) {
        int cores = 0;
        for (; end < count && threads[end]->node == threads[first]->node; end++) {
            cores += threads[end]->sibling == 0;
        }
        /* Behind a memory-side cache, the modules' pins are not the limit. */
        const struct numa_node *node = find_node(machine, threads[first]->node);
        if (node == NULL || !is_on_channels(node) || node->cache_bytes > 0 ||
            cores < all_cores_of(node)) {
            return NAN;
        }
        peak += node->peak_gbps;
    }
    return nodes == family_of(machine, -1).nodes ? machine->peak_gbps : peak;
}
