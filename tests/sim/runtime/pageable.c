#include "pageable.h"

#include "runtime.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REMEMBERED_RANGES = 1024 };

static struct {
    uintptr_t start;
    size_t bytes;
} advised[REMEMBERED_RANGES];
static size_t advised_count;

void pageable_prefer_host(const void *address, size_t bytes) {
    const size_t turn = advised_count++ % REMEMBERED_RANGES;
    advised[turn].start = (uintptr_t)address;
    advised[turn].bytes = bytes;
}

/* HMM follows the advice. The access counters of a coherent GPU heed only the mapping's own NUMA
 * policy. */
bool pageable_stays_on_host(const void *address) {
    if (sim_has(FEATURE_INTEGRATED)) {
        return true;
    }
    if (sim_has(FEATURE_HOST_PAGE_TABLES)) {
        int policy = MPOL_DEFAULT;
        (void)syscall(SYS_get_mempolicy, &policy, NULL, 0, address, MPOL_F_ADDR);
        return policy != MPOL_DEFAULT;
    }
    for (size_t i = 0; i < advised_count && i < REMEMBERED_RANGES; i++) {
        if ((uintptr_t)address - advised[i].start < advised[i].bytes) {
            return true;
        }
    }
    return false;
}
