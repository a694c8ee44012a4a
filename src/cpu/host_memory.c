#include "cpu/host_memory.h"

#include "base/system_file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static uint64_t small_page_bytes(void) {
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t huge_page_bytes(void) {
    static uint64_t bytes;
    if (bytes == 0) {
        bytes = (uint64_t)system_number(
            system_open("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"), NULL, 2.0 * MIB);
    }
    return bytes;
}

char *host_mapping_start(const struct buffer *buffer) {
    return (char *)buffer->data - buffer->skew;
}

/* Whole huge pages, unless they are so large (512 MiB on some Arm systems) that it would waste. */
uint64_t host_mapping_bytes(const struct buffer *buffer) {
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

static bool lock_pages(const struct buffer *buffer, struct error *error) {
    if (mlock2(host_mapping_start(buffer), host_mapping_bytes(buffer), MLOCK_ONFAULT) == 0) {
        return true;
    }
    const int cause = errno;
    struct rlimit limit = {0};
    (void)getrlimit(RLIMIT_MEMLOCK, &limit);
    return UNAVAILABLE(
        error, "cannot lock another %s (%s): ulimit -l is %s; raise it, or use a smaller --size",
        byte_text(host_mapping_bytes(buffer)).text, strerror(cause),
        limit.rlim_cur == RLIM_INFINITY ? "unlimited" : byte_text(limit.rlim_cur).text);
}

bool host_allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    char *start = map_aligned(host_mapping_bytes(buffer));
    if (start == NULL) {
        return UNAVAILABLE(error, "cannot map %s of host memory: %s", byte_text(buffer->bytes).text,
                           strerror(errno));
    }
    buffer->gpu_data = buffer->data = start + buffer->skew;
    (void)madvise(start, host_mapping_bytes(buffer),
                  job->asked[AXIS_PAGES] == PAGES_NORMAL ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    if (!place_pages(buffer, job, error) || (job->lock_memory && !lock_pages(buffer, error))) {
        host_release(buffer);
        return false;
    }
    return true;
}

void host_release(struct buffer *buffer) {
    (void)munmap(host_mapping_start(buffer), host_mapping_bytes(buffer) + small_page_bytes());
}

/* The size of the pages that hold most of the buffer; 0 if the system does not say. The mapping is
 * several areas where it has seams between nodes, and those are meant to have small pages. */
static uint64_t page_bytes_of(const struct buffer *buffer) {
    FILE *file = fopen("/proc/self/smaps", "re");
    if (file == NULL) {
        return 0;
    }
    double huge = NAN;
    double small = 0;
    bool inside = false;
    double area_kib = 0;
    double area_huge_kib = NAN;
    char line[512];
    while (fgets(line, sizeof line, file) != NULL) {
        uintptr_t start = 0;
        if (sscanf(line, "%" SCNxPTR "-%*x %c", &start, &(char){0}) == 2) {
            inside = start - (uintptr_t)host_mapping_start(buffer) < host_mapping_bytes(buffer);
        } else if (inside && sscanf(line, "AnonHugePages: %lf", &area_huge_kib) == 1) {
            huge = fmax(huge, 0) + area_huge_kib;
        } else if (inside && sscanf(line, "Rss: %lf", &area_kib) != 1 &&
                   strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " nh") == NULL) {
            small += area_kib - area_huge_kib;
        }
    }
    (void)fclose(file);
    return isnan(huge) ? 0 : huge > small ? huge_page_bytes() : small_page_bytes();
}

bool host_locate(struct buffer *buffer, const struct job *job, struct error *error) {
    if (buffer->page_bytes == 0) {
        buffer->page_bytes = page_bytes_of(buffer);
    }
    find_pages(buffer, job);
    return job->asked[AXIS_PAGES] != PAGES_HUGE || buffer->page_bytes == huge_page_bytes() ||
           UNAVAILABLE(
               error,
               "the system gave no huge pages; see /sys/kernel/mm/transparent_hugepage/enabled");
}

const struct memory_kind host_memory = {
    .allocate = host_allocate,
    .release = host_release,
    .fill = host_fill,
    .compare = host_compare,
    .locate = host_locate,
};
