/* What fills each GPU's memory, and where each page of managed memory is. */
#pragma once

#include "allocations.h"
#include "cost.h"

struct page {
    char *address;
    size_t bytes;
    uint32_t holders;     /* a bit per place; none until first touched, several if read-mostly */
    uint32_t accessed_by; /* likewise */
    uint32_t preferred;   /* likewise, at most one */
    bool read_mostly;
    int protection; /* of the host's view */
    uint64_t last_use;
};

static inline uint32_t place_bit(int place) {
    return 1U << place;
}

uint64_t residency_free_bytes(int gpu);
/* Device memory, which pushes managed pages out. False if it cannot fit. */
bool residency_reserve(int gpu, uint64_t bytes);
void residency_release(int gpu, uint64_t bytes);

bool pages_create(struct allocation *allocation);
void pages_destroy(struct allocation *allocation);
struct page *page_at(const struct allocation *allocation, const void *address);

/* A processor touches a page, which may move. Returns the place that serves the access. */
int page_touch(struct page *page, int toucher, bool writes, struct cost *cost);
/* A copy engine uses a page where it is. */
int page_in_place(struct page *page, int gpu, bool writes);
void page_prefetch(struct page *page, int place, struct cost *cost);
void page_keep_one_copy(struct page *page);
/* Makes the host fault on its next touch of any managed page. */
void pages_hide_from_host(void);

/* Call after each operation. A kernel's threads run one after another here, and evicting among
 * them would move a page once per thread. */
void residency_evict(struct cost *cost);
