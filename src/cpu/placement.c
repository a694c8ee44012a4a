/* Puts a host buffer's pages on the nodes where they belong, and finds out whether they are there.
 */
#include "cpu/host_memory.h"
#include "cpu/team.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum { LOCATED_PAGES = 64, STRAY_PAGES_ALLOWED = 1 };

/* The one node that all of a buffer should be on; NO_NODE if there is none. The node near a GPU
 * yields to the user's policy. */
static int single_node(const struct buffer *buffer, const struct job *job) {
    if (buffer->place.kind == PLACE_NUMA) {
        return buffer->place.index;
    }
    return is_gpu(job->on) && !job->machine->user_memory_policy
               ? job->machine->gpus[job->on.index].near_node
               : NO_NODE;
}

/* Where each stretch of the buffer belongs. None where that is left to the system or the user. */
static int list_homes(const struct buffer *buffer, const struct job *job,
                      struct node_range *homes) {
    homes[0] = (struct node_range){single_node(buffer, job), buffer->bytes};
    if (homes[0].node != NO_NODE) {
        return 1;
    }
    /* The next case may take the buffer over for a wider kernel, so the widest one decides. */
    const bool reaches_memory = buffer->bytes * ARRAY_COUNT > job->processor.last_cache_bytes;
    const bool by_first_touch = !is_gpu(job->on) && job->asked[AXIS_BIND] != BIND_NONE &&
                                !job->machine->user_memory_policy && reaches_memory;
    return by_first_touch ? list_node_ranges(job, buffer->bytes, homes) : 0;
}

/* A page goes to the node of the thread that touches it first, so that does the work of mbind. */
static bool touch_from(int node, struct buffer *buffer, const struct job *job,
                       struct error *error) {
    struct job toucher = *job;
    toucher.on = (struct place){PLACE_NUMA, node};
    toucher.asked[AXIS_BIND] = BIND_SPREAD;
    toucher.processor = (struct processor){.threads = 1};
    return host_touch(buffer, &toucher, error);
}

/* A named node is strict, and the node near a GPU only preferred. */
static bool bind_to(int node, struct buffer *buffer, const struct job *job, struct error *error) {
    const bool named = buffer->place.kind == PLACE_NUMA;
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    hwloc_bitmap_only(nodes, node);
    const int status = hwloc_set_area_membind(
        topology()->hwloc, host_mapping_start(buffer), host_mapping_bytes(buffer), nodes,
        HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET | (named ? HWLOC_MEMBIND_STRICT : 0));
    const int cause = errno;
    hwloc_bitmap_free(nodes);
    /* A container's default filter of system calls refuses mbind. */
    const struct numa_node *target = find_node(job->machine, node);
    if (status != 0 && (cause == EPERM || cause == ENOSYS) && target != NULL && target->cores > 0) {
        return touch_from(node, buffer, job, error);
    }
    return status == 0 || !named ||
           UNAVAILABLE(error, "cannot bind memory to numa%d: %s", node, strerror(cause));
}

bool place_pages(struct buffer *buffer, const struct job *job, struct error *error) {
    if (job->machine->node_count == 1) {
        return true;
    }
    if (single_node(buffer, job) != NO_NODE) {
        return bind_to(single_node(buffer, job), buffer, job, error);
    }
    /* A huge page lies on one node, and can be 512 MiB. So where one node's shares end and the next
     * one's begin, the huge page that would hold both is given up for small ones. */
    struct node_range homes[MAX_NODES + 1];
    const int count = list_homes(buffer, job, homes);
    for (int i = 0; i + 1 < count; i++) {
        const uint64_t seam = (buffer->skew + homes[i].end) / huge_page_bytes() * huge_page_bytes();
        (void)madvise(host_mapping_start(buffer) + seam,
                      MIN(huge_page_bytes(), host_mapping_bytes(buffer) - seam), MADV_NOHUGEPAGE);
    }
    return true;
}

/* Asking about every page would take longer than the measurement, so this asks about a sample. */
void find_pages(struct buffer *buffer, const struct job *job) {
    const struct machine *machine = job->machine;
    buffer->nodes = (struct node_set){{0}};
    if (machine->node_count == 1) {
        add_node(&buffer->nodes, machine->nodes[0].index);
    }
    if (machine->node_count == 1 || machine->pretend_topology) {
        return;
    }
    struct node_range homes[MAX_NODES + 1];
    const int count = list_homes(buffer, job, homes);
    const uint64_t step_bytes = job->step * job->element_bytes;
    hwloc_bitmap_t found = hwloc_bitmap_alloc();
    int strays = 0;
    /* The middles of equal stretches, since their ends tend to fall on the seams between nodes. */
    for (int i = 0, home = 0; i < LOCATED_PAGES; i++) {
        const uint64_t offset =
            buffer->bytes / step_bytes * (2 * i + 1) / 2 / LOCATED_PAGES * step_bytes;
        if (hwloc_get_area_memlocation(topology()->hwloc, (char *)buffer->data + offset, 1, found,
                                       HWLOC_MEMBIND_BYNODESET) != 0 ||
            hwloc_bitmap_iszero(found)) {
            break;
        }
        add_node(&buffer->nodes, hwloc_bitmap_first(found));
        while (home + 1 < count && homes[home].end <= offset) {
            home++;
        }
        const struct numa_node *wanted = count > 0 ? find_node(machine, homes[home].node) : NULL;
        strays += wanted != NULL && wanted->total_bytes > 0 && wanted->memory_allowed &&
                  hwloc_bitmap_first(found) != wanted->index;
    }
    hwloc_bitmap_free(found);
    buffer->misplaced = strays > STRAY_PAGES_ALLOWED;
}
