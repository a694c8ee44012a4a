/* The runtime's calls that steer managed memory. */
#include "faults.h"
#include "pageable.h"
#include "queue.h"
#include "residency.h"
#include "stats.h"
#include "visible.h"

/* The pages that a range overlaps. */
struct page_range {
    struct page *first, *end;
};

static struct page_range find_pages(const char *address, size_t bytes) {
    const struct allocation *allocation = allocation_at(address);
    if (allocation == NULL || allocation->kind != MEMORY_MANAGED || bytes == 0 ||
        !allocation_holds(allocation, address, bytes)) {
        return (struct page_range){NULL, NULL};
    }
    return (struct page_range){page_at(allocation, address),
                               page_at(allocation, address + bytes - 1) + 1};
}

static void advise_page(struct page *page, enum cudaMemoryAdvise advice, uint32_t places) {
    switch (advice) {
    case cudaMemAdviseSetReadMostly:
        page->read_mostly = true;
        break;
    case cudaMemAdviseUnsetReadMostly:
        page->read_mostly = false;
        page_keep_one_copy(page);
        break;
    case cudaMemAdviseSetPreferredLocation:
    case cudaMemAdviseUnsetPreferredLocation:
        page->preferred = places;
        break;
    case cudaMemAdviseSetAccessedBy:
        page->accessed_by |= places;
        break;
    default:
        page->accessed_by &= ~places;
    }
}

static cudaError_t advise(const void *address, size_t bytes, enum cudaMemoryAdvise advice,
                          int place) {
    const struct page_range pages = find_pages(address, bytes);
    const bool names_place =
        advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    if (allocation_at(address) == NULL && sim_has(FEATURE_PAGEABLE)) {
        if (advice == cudaMemAdviseSetPreferredLocation && place == HOST) {
            pageable_prefer_host(address, bytes);
        }
        return cudaSuccess;
    }
    if (pages.first == NULL || advice < cudaMemAdviseSetReadMostly ||
        advice > cudaMemAdviseUnsetAccessedBy) {
        return cudaErrorInvalidValue;
    }
    if (names_place &&
        (place == NO_GPU || (place != HOST && sim_has(FEATURE_NO_CONCURRENT_MANAGED)))) {
        return cudaErrorInvalidDevice;
    }
    for (struct page *page = pages.first; page != pages.end; page++) {
        advise_page(page, advice, names_place ? place_bit(place) : 0);
    }
    return cudaSuccess;
}

static void run_prefetch(struct operation *operation) {
    if (fault_strikes(FAULT_IGNORE_PREFETCH, operation->gpu)) {
        return;
    }
    const struct page_range pages = find_pages(operation->transfer.from, operation->transfer.bytes);
    for (struct page *page = pages.first; page != pages.end; page++) {
        page_prefetch(page, operation->transfer.place, &operation->cost);
    }
    residency_evict(&operation->cost);
}

static cudaError_t prefetch(const void *address, size_t bytes, int place,
                            struct CUstream_st *stream) {
    if (stream == NULL) {
        return cudaErrorInvalidResourceHandle;
    }
    if (find_pages(address, bytes).first == NULL) {
        return cudaErrorInvalidValue;
    }
    if (place == NO_GPU || sim_has(FEATURE_NO_CONCURRENT_MANAGED)) {
        return cudaErrorInvalidDevice;
    }
    sim_stats.prefetches++;
    queue_push(stream, &(struct operation){
                           .kind = OPERATION_TRANSFER,
                           .run = run_prefetch,
                           .is_timed_by_host = place == HOST,
                           .transfer = {.from = address, .bytes = bytes, .place = place},
                       });
    return cudaSuccess;
}

#if CUDART_VERSION < 13000

static int place_of_device(int device) {
    return device == cudaCpuDeviceId ? HOST : visible_gpu(device);
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          int device) {
    return SIM_CALL(advise(devPtr, count, advice, place_of_device(device)));
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                 cudaStream_t stream) {
    return SIM_CALL(prefetch(devPtr, count, place_of_device(dstDevice), queue_find(stream)));
}

/* CUDA 12.2 added the forms below under these names. */
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#endif

#if CUDART_VERSION >= 12020

static bool is_gpu_node(struct cudaMemLocation location) {
    return location.type == cudaMemLocationTypeHostNuma && location.id == sim_settings()->gpu_node;
}

static int place_of(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeInvalid) {
        return NO_GPU;
    }
    return location.type == cudaMemLocationTypeDevice ? visible_gpu(location.id) : HOST;
}

cudaError_t cudaMemAdvise(const void *devPtr, size_t count, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation location) {
    const bool refused = advice >= cudaMemAdviseSetAccessedBy &&
                         location.type != cudaMemLocationTypeDevice &&
                         location.type != cudaMemLocationTypeHost;
    return SIM_CALL(refused ||
                            (advice == cudaMemAdviseSetPreferredLocation && is_gpu_node(location))
                        ? cudaErrorInvalidValue
                        : advise(devPtr, count, advice, place_of(location)));
}

cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned int flags, cudaStream_t stream) {
    return SIM_CALL(flags != 0 || is_gpu_node(location)
                        ? cudaErrorInvalidValue
                        : prefetch(devPtr, count, place_of(location), queue_find(stream)));
}

#endif
