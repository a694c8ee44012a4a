#include "residency.h"

#include "stats.h"

#include <stdlib.h>
#include <sys/mman.h>

static uint64_t device_bytes[MAX_GPUS];
static uint64_t managed_bytes[PLACE_COUNT];

/* What is left once other processes and cudaMalloc have theirs. */
static uint64_t room_for_pages(int gpu) {
    const uint64_t taken = sim_settings()->used_memory + device_bytes[gpu];
    return taken < sim_settings()->memory ? sim_settings()->memory - taken : 0;
}

uint64_t residency_free_bytes(int gpu) {
    const uint64_t room = room_for_pages(gpu);
    return managed_bytes[gpu] < room ? room - managed_bytes[gpu] : 0;
}

bool residency_reserve(int gpu, uint64_t bytes) {
    if (bytes > room_for_pages(gpu)) {
        return false;
    }
    device_bytes[gpu] += bytes;
    residency_evict(&(struct cost){0});
    return true;
}

void residency_release(int gpu, uint64_t bytes) {
    device_bytes[gpu] -= bytes;
}

static void protect(struct page *page, int protection) {
    if (protection != page->protection &&
        mprotect(page->address, SIM_PAGE_BYTES, protection) != 0) {
        sim_violation("too many managed pages for the host to protect");
    }
    page->protection = protection;
}

static void set_holders(struct page *page, uint32_t holders) {
    for (int place = 0; place < PLACE_COUNT; place++) {
        managed_bytes[place] += (holders & place_bit(place)) != 0 ? page->bytes : 0;
        managed_bytes[place] -= (page->holders & place_bit(place)) != 0 ? page->bytes : 0;
    }
    page->holders = holders;
    const int held = holders == place_bit(HOST) ? PROT_READ | PROT_WRITE : PROT_READ;
    protect(page, (holders & place_bit(HOST)) != 0 ? held : PROT_NONE);
}

static int first_of(uint32_t places) {
    return __builtin_ctz(places);
}

static void move(struct page *page, int to, bool keeps_copies, struct cost *cost) {
    static uint64_t uses;
    page->last_use = ++uses;
    /* An integrated GPU has the host's memory: a page changes hands, and stays where it is. */
    if (page->holders != 0 && (page->holders & place_bit(to)) == 0 &&
        !sim_has(FEATURE_INTEGRATED)) {
        const int from = (page->holders & place_bit(HOST)) != 0 ? HOST : first_of(page->holders);
        const bool between_gpus = from != HOST && to != HOST;
        cost_transfer(cost, from, to, page->bytes, between_gpus && sim_are_peers(from, to));
        sim_stats.migrated_to_gpu_bytes += from == HOST ? page->bytes : 0;
        sim_stats.migrated_to_host_bytes += to == HOST ? page->bytes : 0;
        sim_stats.migrated_between_gpus_bytes += between_gpus ? page->bytes : 0;
    }
    set_holders(page, place_bit(to) | (keeps_copies ? page->holders : 0));
}

static bool can_map(int toucher, int place) {
    return toucher != HOST && (place == HOST || sim_are_peers(toucher, place));
}

int page_touch(struct page *page, int toucher, bool writes, struct cost *cost) {
    if (page->holders == 0 && page->preferred != 0 && can_map(toucher, first_of(page->preferred))) {
        move(page, first_of(page->preferred), false, cost);
    }
    const bool stays =
        page->holders == page->preferred ||
        ((page->accessed_by & place_bit(toucher)) != 0 && page->preferred != place_bit(toucher));
    if (page->holders != 0 && !page->read_mostly && stays &&
        can_map(toucher, first_of(page->holders))) {
        return first_of(page->holders);
    }
    move(page, toucher, page->read_mostly && !writes, cost);
    return toucher;
}

int page_in_place(struct page *page, int gpu, bool writes) {
    if (page->holders == 0) {
        set_holders(page, place_bit(gpu));
    }
    if (writes) {
        page_keep_one_copy(page);
    }
    return (page->holders & place_bit(gpu)) != 0 ? gpu : first_of(page->holders);
}

void page_prefetch(struct page *page, int place, struct cost *cost) {
    move(page, place, page->read_mostly, cost);
}

void page_keep_one_copy(struct page *page) {
    if ((page->holders & page->preferred) != 0) {
        set_holders(page, page->preferred);
    } else if (page->holders != 0) {
        set_holders(page, place_bit(first_of(page->holders)));
    }
}

bool pages_create(struct allocation *allocation) {
    allocation->pages = calloc(pages_in(allocation->bytes), sizeof *allocation->pages);
    for (size_t at = 0; allocation->pages != NULL && at < allocation->bytes; at += SIM_PAGE_BYTES) {
        const size_t left = allocation->bytes - at;
        allocation->pages[at / SIM_PAGE_BYTES] = (struct page){
            .address = allocation->address + at,
            .bytes = left < SIM_PAGE_BYTES ? left : SIM_PAGE_BYTES,
            .protection = PROT_NONE,
        };
    }
    return allocation->pages != NULL;
}

static size_t page_count(const struct allocation *allocation) {
    return allocation->pages != NULL ? pages_in(allocation->bytes) : 0;
}

void pages_destroy(struct allocation *allocation) {
    for (size_t i = 0; i < page_count(allocation); i++) {
        set_holders(&allocation->pages[i], 0);
    }
    free(allocation->pages);
}

struct page *page_at(const struct allocation *allocation, const void *address) {
    return &allocation->pages[((const char *)address - allocation->address) / SIM_PAGE_BYTES];
}

void pages_hide_from_host(void) {
    for (struct allocation *at = allocations; at != NULL; at = at->next) {
        for (size_t i = 0; i < page_count(at); i++) {
            protect(&at->pages[i], PROT_NONE);
        }
    }
}

static struct page *least_recently_used(int gpu) {
    struct page *oldest = NULL;
    for (struct allocation *at = allocations; at != NULL; at = at->next) {
        for (size_t i = 0; i < page_count(at); i++) {
            struct page *page = &at->pages[i];
            if ((page->holders & place_bit(gpu)) != 0 &&
                (oldest == NULL || page->last_use < oldest->last_use)) {
                oldest = page;
            }
        }
    }
    return oldest;
}

void residency_evict(struct cost *cost) {
    for (int gpu = 0; gpu < sim_settings()->gpus; gpu++) {
        struct page *page = NULL;
        while (managed_bytes[gpu] > room_for_pages(gpu) &&
               (page = least_recently_used(gpu)) != NULL) {
            if (page->holders == place_bit(gpu)) {
                move(page, HOST, false, cost);
            }
            set_holders(page, page->holders & ~place_bit(gpu));
            sim_stats.evicted_bytes += page->bytes;
        }
        raise_to(&sim_stats.peak_device_bytes, device_bytes[gpu] + managed_bytes[gpu]);
    }
}
