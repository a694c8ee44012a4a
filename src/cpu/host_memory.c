#include "cpu/host_memory.h"

#include "base/system_file.h"
#include "cpu/topology.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LOCATED_PAGES = 64 };

static uint64_t small_page_bytes(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t huge_page_bytes(void) {
    static uint64_t bytes;
    if (bytes == 0) {
        bytes = (uint64_t)system_number(
            system_open("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"), NULL, 2.0 * MIB);
    }
    return bytes;
}

static char *mapping_start(const struct buffer *buffer) {
    return (char *)buffer->data - buffer->skew;
}

/* Whole huge pages, unless they are so large (512 MiB on some Arm systems) that it would waste. */
static uint64_t mapping_bytes(const struct buffer *buffer) {
    return round_up(buffer->bytes + buffer->skew, MIN(huge_page_bytes(), 2 * MIB));
}

/* Aligned for huge pages. An inaccessible page follows, which also keeps the kernel from merging
 * this mapping with the next in /proc/self/smaps. */
static char *map_aligned(uint64_t bytes) {
    const uint64_t slack = huge_page_bytes() + small_page_bytes();
    char *area = mmap(NULL, bytes + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED) {
        return NULL;
    }
    const uint64_t before = round_up((uintptr_t)area, huge_page_bytes()) - (uintptr_t)area;
    (void)munmap(area, before);
    (void)munmap(area + before + bytes + small_page_bytes(), huge_page_bytes() - before);
    if (mprotect(area + before, bytes, PROT_READ | PROT_WRITE) != 0) {
        (void)munmap(area + before, bytes + small_page_bytes());
        return NULL;
    }
    return area + before;
}

/* A named node is strict. The node near a GPU is only preferred, and yields to the user's policy.
 */
static bool bind_pages(const struct buffer *buffer, const struct job *job, struct error *error) {
    const bool named = buffer->place.kind == PLACE_NUMA;
    int node = named ? buffer->place.index : NO_NODE;
    if (!named && is_gpu(job->on) && !job->machine->user_memory_policy) {
        node = job->machine->gpus[job->on.index].near_node;
    }
    if (node == NO_NODE || job->machine->node_count == 1) {
        return true;
    }
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    hwloc_bitmap_only(nodes, node);
    const int status = hwloc_set_area_membind(
        topology()->hwloc, mapping_start(buffer), mapping_bytes(buffer), nodes, HWLOC_MEMBIND_BIND,
        HWLOC_MEMBIND_BYNODESET | (named ? HWLOC_MEMBIND_STRICT : 0));
    const int cause = errno;
    hwloc_bitmap_free(nodes);
    return status == 0 || !named ||
           UNAVAILABLE(error, "cannot bind memory to numa%d: %s", node, strerror(cause));
}

static bool lock_pages(const struct buffer *buffer, struct error *error) {
    if (mlock2(mapping_start(buffer), mapping_bytes(buffer), MLOCK_ONFAULT) == 0) {
        return true;
    }
    const int cause = errno;
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_MEMLOCK, &limit);
    return UNAVAILABLE(error, "cannot lock another %s (%s): ulimit -l is %s",
                       byte_text(mapping_bytes(buffer)).text, strerror(cause),
                       limit.rlim_cur == RLIM_INFINITY ? "unlimited"
                                                       : byte_text(limit.rlim_cur).text);
}

bool host_allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    char *start = map_aligned(mapping_bytes(buffer));
    if (start == NULL) {
        return UNAVAILABLE(error, "cannot map %s of host memory: %s", byte_text(buffer->bytes).text,
                           strerror(errno));
    }
    buffer->gpu_data = buffer->data = start + buffer->skew;
    (void)madvise(start, mapping_bytes(buffer),
                  job->asked[AXIS_PAGES] == PAGES_NORMAL ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    if (!bind_pages(buffer, job, error) || (job->lock_memory && !lock_pages(buffer, error))) {
        host_release(buffer);
        return false;
    }
    return true;
}

void host_release(struct buffer *buffer) {
    (void)munmap(mapping_start(buffer), mapping_bytes(buffer) + small_page_bytes());
}

/* The size of the pages that hold most of the buffer; 0 if the system does not say. */
static uint64_t page_bytes_of(const struct buffer *buffer) {
    char start[32];
    SET_TEXT(start, "%08" PRIxPTR "-", (uintptr_t)mapping_start(buffer));
    FILE *file = fopen("/proc/self/smaps", "re");
    if (file == NULL) {
        return 0;
    }
    char line[512];
    while (fgets(line, sizeof line, file) != NULL && strncmp(line, start, strlen(start)) != 0) {
    }
    double resident = 0;
    while (fgets(line, sizeof line, file) != NULL && sscanf(line, "Rss: %lf", &resident) != 1) {
    }
    const double huge = system_number(file, "AnonHugePages:", -1);
    if (huge < 0) {
        return 0;
    }
    return huge > resident / 2 ? huge_page_bytes() : small_page_bytes();
}

/* Asking about every page would take longer than the measurement, so this asks about a sample. */
static void find_nodes(struct buffer *buffer, const struct job *job) {
    const struct machine *machine = job->machine;
    buffer->nodes = machine->node_count == 1;
    if (machine->node_count == 1 || machine->pretend_topology) {
        return;
    }
    const uint64_t step_bytes = job->step * job->element_bytes;
    hwloc_bitmap_t found = hwloc_bitmap_alloc();
    for (uint64_t i = 0; i < LOCATED_PAGES; i++) {
        const uint64_t offset = buffer->bytes / step_bytes * i / LOCATED_PAGES * step_bytes;
        if (hwloc_get_area_memlocation(topology()->hwloc, (char *)buffer->data + offset, 1, found,
                                       HWLOC_MEMBIND_BYNODESET) != 0) {
            break;
        }
        for (int n = 0; n < machine->node_count; n++) {
            buffer->nodes |= (uint64_t)hwloc_bitmap_isset(found, machine->nodes[n].index) << n;
        }
    }
    hwloc_bitmap_free(found);
}

bool host_locate(struct buffer *buffer, const struct job *job, struct error *error) {
    if (buffer->page_bytes == 0) {
        buffer->page_bytes = page_bytes_of(buffer);
    }
    if (job->asked[AXIS_PAGES] == PAGES_HUGE && buffer->page_bytes != huge_page_bytes()) {
        return UNAVAILABLE(error, "the system gave no huge pages; see "
                                  "/sys/kernel/mm/transparent_hugepage/enabled");
    }
    find_nodes(buffer, job);
    for (int n = 0; n < job->machine->node_count && buffer->place.kind == PLACE_NUMA; n++) {
        const int node = job->machine->nodes[n].index;
        if ((buffer->nodes >> n & 1) != 0 && node != buffer->place.index) {
            return FAULT(error, "pages bound to numa%d are on numa%d", buffer->place.index, node);
        }
    }
    return true;
}

const struct memory_kind host_memory = {
    .allocate = host_allocate,
    .release = host_release,
    .fill = host_fill,
    .compare = host_compare,
    .locate = host_locate,
};
