#include "cpu/host_memory.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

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
    if (!map_buffer(buffer)) {
        return UNAVAILABLE(error, "cannot map %s of host memory: %s", byte_text(buffer->bytes).text,
                           strerror(errno));
    }
    const bool normal = job->asked[AXIS_PAGES] == PAGES_NORMAL;
    (void)madvise(host_mapping_start(buffer), host_mapping_bytes(buffer),
                  normal ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    /* Asking would make the kernel walk through every one of those small pages. */
    buffer->page_bytes = normal ? small_page_bytes() : 0;
    if ((job->lock_memory && !lock_pages(buffer, error)) || !place_pages(buffer, job, error)) {
        host_release(buffer);
        return false;
    }
    return true;
}

bool host_locate(struct buffer *buffer, const struct job *job, struct error *error) {
    if (buffer->page_bytes == 0) {
        buffer->page_bytes = page_bytes_of(buffer);
    }
    if (!find_pages(buffer, job, error)) {
        return false;
    }
    if (job->asked[AXIS_PAGES] != PAGES_HUGE || buffer->page_bytes == huge_page_bytes()) {
        return true;
    }
    const char *mode = job->machine->system.huge_pages;
    if (mode[0] == '\0' || strcmp(mode, "never") == 0) {
        return UNAVAILABLE(error,
                           "huge pages are off; see /sys/kernel/mm/transparent_hugepage/enabled");
    }
    return UNAVAILABLE(error, "the system gave too few huge pages; if its free memory is "
                              "fragmented, a smaller --size may get them");
}

const struct memory_kind host_memory = {
    .allocate = host_allocate,
    .release = host_release,
    .fill = host_fill,
    .compare = host_compare,
    .locate = host_locate,
};
