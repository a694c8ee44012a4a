/* Linux puts a page on the node of the thread that first touches it, but only while that node has
 * free memory. Page cache is not free memory: a node that is full of it sends every page to another
 * node, and keeps its cache. Only a strict binding makes it give the cache up. A binding also keeps
 * NUMA balancing away, which would unmap pages during the samples to see who uses them.
 *
 * The price is that a strictly bound page that finds no room gets the process killed. So an extent
 * is bound strictly only if its node has room at that moment, and is touched at once, so that the
 * next one sees what is left. Other extents are touched later, and spill to wherever there is
 * room. */
#include "cpu/placement.h"

#include "cpu/mapping.h"
#include "cpu/team.h"
#include "job/job.h"
#include "machine/limits.h"
#include "machine/page_map.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* So few pages elsewhere cannot move a figure by more than its noise. */
static const double strays_allowed = 0.01;

/* Whole pages of a mapping that belong on one node, or on NO_NODE if that is left to the system. */
struct extent {
    struct span bytes;
    int node;
};

struct layout {
    const struct buffer *buffer;
    struct extent at[MAX_NODES + 1];
    int count;
};

static int if_it_has_memory(const struct machine *machine, int node) {
    return has_host_memory(find_node(machine, node)) ? node : NO_NODE;
}

/* The one node that all of a buffer belongs on; NO_NODE if there is none. The node near a GPU
 * yields to the user's policy. */
static int single_node(const struct buffer *buffer, const struct job *job) {
    const struct machine *machine = job->machine;
    if (buffer->place.kind == PLACE_NUMA) {
        return buffer->place.index;
    }
    if (!is_gpu(job->on) || machine->user_memory_policy) {
        return NO_NODE;
    }
    return machine->node_count == 1
               ? machine->nodes[0].index
               : if_it_has_memory(machine, machine->gpus[job->on.index].near_node);
}

/* The next case may take the buffer over for a wider kernel, so the widest one decides. */
static bool reaches_memory(const struct buffer *buffer, const struct job *job) {
    return buffer->bytes * ARRAY_COUNT > job->processor.last_cache_bytes;
}

static void lay_out(struct layout *layout, const struct buffer *buffer, const struct job *job) {
    const uint64_t total = host_mapping_bytes(buffer);
    layout->buffer = buffer;
    layout->at[0] = (struct extent){{0, total}, single_node(buffer, job)};
    layout->count = 1;
    if (layout->at[0].node != NO_NODE || is_gpu(job->on) || job->asked[AXIS_BIND] == BIND_NONE ||
        job->machine->user_memory_policy) {
        return;
    }
    /* A huge page lies on one node. Where two nodes' shares meet inside one, it is given up for
     * small pages, unless the arrays stay in the cache: their node then matters less than the TLB.
     */
    const uint64_t unit = reaches_memory(buffer, job) ? small_page_bytes() : mapping_unit_bytes();
    struct node_range ranges[MAX_NODES + 1];
    const int count = list_node_ranges(job, buffer->bytes, ranges);
    layout->count = 0;
    for (uint64_t i = 0, first = 0; i < (uint64_t)count; i++) {
        const uint64_t nearest = (buffer->skew + ranges[i].end + unit / 2) / unit * unit;
        const uint64_t end = ranges[i].end == ranges[count - 1].end ? total : nearest;
        if (end > first) {
            layout->at[layout->count++] = (struct extent){
                {first, end - first}, if_it_has_memory(job->machine, ranges[i].node)};
            first = end;
        }
    }
}

/* Page tables go to the node of the thread that makes them, so each keeps to its own share. */
static void touch_share(const struct member *member, void *context) {
    const struct layout *layout = context;
    const struct buffer *buffer = layout->buffer;
    const uint64_t size = member->job->element_bytes;
    const struct span share = member_share(member, buffer->bytes / size);
    const uint64_t page = small_page_bytes();
    const uint64_t first =
        member->index == 0 ? 0 : round_up(buffer->skew + share.first * size, page);
    const uint64_t end = buffer->skew + (share.first + share.count) * size;
    for (const struct extent *at = layout->at; at < layout->at + layout->count; at++) {
        const uint64_t stop = MIN(end, at->bytes.first + at->bytes.count);
        for (uint64_t offset = MAX(first, at->bytes.first); offset < stop; offset += page) {
            ((volatile char *)host_mapping_start(buffer))[offset] = 0;
        }
    }
}

static bool touch(struct layout *layout, const struct job *job, struct error *error) {
    return layout->count == 0 || team_run_with_help(job, touch_share, layout, error);
}

bool host_touch(struct buffer *buffer, const struct job *job, struct error *error) {
    struct layout whole = {buffer, {{{0, host_mapping_bytes(buffer)}, NO_NODE}}, 1};
    return touch(&whole, job, error);
}

/* A container's default filter of system calls refuses mbind. The first touch then has to do. */
static bool touch_from(const struct numa_node *node, struct buffer *buffer, const struct job *job,
                       struct error *error) {
    struct job toucher = *job;
    toucher.on = (struct place){PLACE_NUMA, node->index};
    toucher.asked[AXIS_BIND] = BIND_SPREAD;
    toucher.processor = (struct processor){.threads = 1};
    return host_touch(buffer, &toucher, error);
}

/* Returns errno, or 0. Unless it is strict, the node is only preferred. */
static int bind_extent(const struct buffer *buffer, const struct extent *extent, bool strict) {
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    hwloc_bitmap_only(nodes, extent->node);
    const int status = hwloc_set_area_membind(
        topology()->hwloc, host_mapping_start(buffer) + extent->bytes.first, extent->bytes.count,
        nodes, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET | (strict ? HWLOC_MEMBIND_STRICT : 0));
    const int cause = status == 0 ? 0 : errno;
    hwloc_bitmap_free(nodes);
    return cause;
}

/* Other ranks may be taking as much from that node at this moment. That is safe if each keeps to
 * its own fraction of the node, which for a named one the plan has seen to. */
static bool has_room(const struct buffer *buffer, const struct job *job,
                     const struct numa_node *node, uint64_t bytes) {
    const int jobs = job->jobs_on_processor + (job->partner != NULL);
    const double all_bytes = (double)array_bytes(job) * array_count(job->kernel) * jobs;
    const bool within_quota = buffer->place.kind == PLACE_NUMA ||
                              (!is_gpu(job->on) && all_bytes <= job->processor.near_bytes);
    const int ranks = within_quota ? 1 : is_gpu(job->on) ? job->machine->local_ranks : node->ranks;
    return node_has_room(job->machine, node, (double)bytes * ranks);
}

/* Adds the extent to `bound` if it gets a strict binding. A named node allows no other. */
static bool place_extent(struct buffer *buffer, const struct job *job, const struct extent *extent,
                         struct layout *bound, struct error *error) {
    const struct numa_node *node = find_node(job->machine, extent->node);
    const bool named = buffer->place.kind == PLACE_NUMA;
    const bool strict = has_room(buffer, job, node, extent->bytes.count);
    if (named && !strict) {
        return UNAVAILABLE(error, "too little memory: numa%d no longer has room for another %s",
                           node->index, byte_text(buffer->bytes).text);
    }
    const int cause = bind_extent(buffer, extent, strict);
    if (cause == 0 && strict) {
        bound->at[bound->count++] = *extent;
    }
    if ((cause == EPERM || cause == ENOSYS) && (named || is_gpu(job->on)) && node->cores > 0) {
        return touch_from(node, buffer, job, error);
    }
    return cause == 0 || !named ||
           UNAVAILABLE(error, "cannot bind memory to numa%d: %s", node->index, strerror(cause));
}

bool place_pages(struct buffer *buffer, const struct job *job, struct error *error) {
    struct layout layout;
    lay_out(&layout, buffer, job);
    if (job->machine->node_count == 1) {
        /* A cache-coherent GPU is a second node, which hwloc before 2.11 hides. Its driver moves
         * pageable memory there as kernels use it, unless the mapping is bound. */
        if (is_gpu(job->on) && job->asked[AXIS_BACKEND] == BACKEND_HOST &&
            layout.at[0].node != NO_NODE) {
            (void)bind_extent(buffer, &layout.at[0], true);
        }
        return true;
    }
    struct layout bound = {.buffer = buffer};
    for (int i = 0; i < layout.count; i++) {
        const struct extent *extent = &layout.at[i];
        /* A flag on every other extent makes each an area of its own to the kernel, also where it
         * cannot be bound. No huge page then spans two, and numa_maps has a line for each. */
        if (i % 2 == 0) {
            (void)madvise(host_mapping_start(buffer) + extent->bytes.first, extent->bytes.count,
                          MADV_DONTDUMP);
        }
        if (extent->node != NO_NODE && !place_extent(buffer, job, extent, &bound, error)) {
            return false;
        }
    }
    buffer->bound = bound.count == layout.count;
    return touch(&bound, job, error);
}

bool find_pages(struct buffer *buffer, const struct job *job, struct error *error) {
    const struct machine *machine = job->machine;
    buffer->nodes = (struct node_set){{0}};
    if (machine->node_count == 1) {
        add_node(&buffer->nodes, machine->nodes[0].index);
    }
    if (machine->node_count == 1 || machine->pretend_topology) {
        return true;
    }
    struct layout layout;
    lay_out(&layout, buffer, job);
    double all = 0;
    double strays = 0;
    for (const struct extent *at = layout.at; at < layout.at + layout.count; at++) {
        uint64_t pages[MAX_NODES] = {0};
        const uintptr_t start = (uintptr_t)host_mapping_start(buffer) + at->bytes.first;
        count_pages((struct span){start, at->bytes.count}, pages);
        for (int node = 0; node < MAX_NODES; node++) {
            if (pages[node] > 0) {
                add_node(&buffer->nodes, node);
                all += (double)pages[node];
                strays += at->node != NO_NODE && at->node != node ? (double)pages[node] : 0;
            }
        }
    }
    /* Without mbind, the page at each seam goes to whichever thread comes first. */
    buffer->misplaced = strays > strays_allowed * all + layout.count - 1 &&
                        (reaches_memory(buffer, job) || single_node(buffer, job) != NO_NODE);
    buffer->unlocated = all == 0;
    if (buffer->place.kind != PLACE_NUMA || same_place(buffer->place, job->on) ||
        (buffer->unlocated ? buffer->bound : 2 * strays <= all)) {
        return true;
    }
    return UNAVAILABLE(error, "%s pages are %s on numa%d%s", all > 0 ? "most" : "the",
                       all > 0 ? "not" : "not known to be", buffer->place.index,
                       buffer->bound ? "" : "; a container needs CAP_SYS_NICE to bind them there");
}
