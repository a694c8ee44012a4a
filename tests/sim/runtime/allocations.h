/* Every range of addresses that the runtime knows. */
#pragma once

#include "../include/sim_kernel.h"
#include "runtime.h"

enum memory_kind { MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_REGISTERED };

struct allocation {
    struct allocation *next;
    enum memory_kind kind;
    int place;     /* unless managed */
    char *address; /* the caller's; the host faults on it wherever the data is on a GPU */
    char *backing; /* the same bytes, always open to the simulator */
    size_t bytes;
    struct page *pages;  /* if managed */
    struct share *share; /* if it was exported or imported */
    int importer;        /* the GPU for which another process's memory is mapped, or NO_GPU */
};

extern struct allocation *allocations;

static inline size_t pages_in(size_t bytes) {
    return (bytes + SIM_PAGE_BYTES - 1) / SIM_PAGE_BYTES;
}

/* NULL if the host has no room. `registered` is the caller's memory, for that kind alone. */
struct allocation *allocation_create(enum memory_kind kind, int place, size_t bytes,
                                     void *registered);
void allocation_destroy(struct allocation *allocation);

struct allocation *allocation_at(const void *address);
/* Whether the range starts in the allocation and ends in it too. */
bool allocation_holds(const struct allocation *allocation, const void *address, size_t bytes);
/* Whether the address was freed or lies just past an allocation. */
bool address_is_stray(const void *address);
/* Where the simulator finds the byte, without a migration or a charge. */
char *backing_of(const void *address);
