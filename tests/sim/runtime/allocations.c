#include "allocations.h"

#include "stats.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GARBAGE = 0xa5 };

/* Addresses rise from here, clear of the sanitizers' ranges, and are never used twice. */
static const uintptr_t arena = 0x200000000000;
static uintptr_t arena_used;

struct allocation *allocations;

static size_t mapped_bytes(const struct allocation *allocation) {
    return pages_in(allocation->bytes) * SIM_PAGE_BYTES;
}

static char *map(void *hint, size_t bytes, int protection, int sharing) {
    void *mapping = mmap(hint, bytes, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static bool map_allocation(struct allocation *allocation) {
    const size_t bytes = mapped_bytes(allocation);
    const int open = PROT_READ | PROT_WRITE;
    const bool pinned = allocation->kind == MEMORY_PINNED;
    const bool managed = allocation->kind == MEMORY_MANAGED;
    void *hint = (void *)(arena + arena_used); /* NOLINT(performance-no-int-to-ptr) */
    allocation->address = map(hint, bytes, pinned ? open : PROT_NONE, MAP_PRIVATE);
    if (allocation->address == NULL) {
        return false;
    }
    arena_used += bytes + SIM_PAGE_BYTES;
    allocation->backing =
        pinned ? allocation->address : map(NULL, bytes, open, managed ? MAP_SHARED : MAP_PRIVATE);
    if (allocation->backing == NULL) {
        return false;
    }
    /* Fresh memory is not promised to be zero. */
    memset(allocation->backing, GARBAGE, SIM_PAGE_BYTES);
    /* With an old size of 0, mremap makes a second view of shared memory. */
    return !managed || (mremap(allocation->backing, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                               allocation->address) != MAP_FAILED &&
                        mprotect(allocation->address, bytes, PROT_NONE) == 0);
}

static int *held_count(const struct allocation *allocation) {
    return allocation->kind == MEMORY_REGISTERED ? &sim_held.registrations : &sim_held.allocations;
}

struct allocation *allocation_create(enum memory_kind kind, int place, size_t bytes,
                                     void *registered) {
    struct allocation *allocation = bytes < arena ? malloc(sizeof *allocation) : NULL;
    if (allocation == NULL) {
        return NULL;
    }
    *allocation = (struct allocation){allocations,       kind, place, registered, registered, bytes,
                                      .importer = NO_GPU};
    allocations = allocation;
    ++*held_count(allocation);
    if (kind != MEMORY_REGISTERED && !map_allocation(allocation)) {
        allocation_destroy(allocation);
        return NULL;
    }
    return allocation;
}

void allocation_destroy(struct allocation *allocation) {
    struct allocation **link = &allocations;
    while (*link != allocation) {
        link = &(*link)->next;
    }
    *link = allocation->next;
    --*held_count(allocation);
    if (allocation->kind != MEMORY_REGISTERED && allocation->address != NULL) {
        munmap(allocation->address, mapped_bytes(allocation));
    }
    if (allocation->backing != allocation->address && allocation->backing != NULL) {
        munmap(allocation->backing, mapped_bytes(allocation));
    }
    free(allocation);
}

bool allocation_holds(const struct allocation *allocation, const void *address, size_t bytes) {
    const uintptr_t offset = (uintptr_t)address - (uintptr_t)allocation->address;
    return offset < allocation->bytes && bytes <= allocation->bytes - offset;
}

struct allocation *allocation_at(const void *address) {
    struct allocation *allocation = allocations;
    while (allocation != NULL && !allocation_holds(allocation, address, 1)) {
        allocation = allocation->next;
    }
    return allocation;
}

bool address_is_stray(const void *address) {
    return (uintptr_t)address - arena < arena_used && allocation_at(address) == NULL;
}

char *backing_of(const void *address) {
    const struct allocation *allocation = allocation_at(address);
    return allocation == NULL ? (char *)address
                              : allocation->backing + ((const char *)address - allocation->address);
}
