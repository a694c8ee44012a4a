/* The runtime's calls that copy and set memory. */
#include "faults.h"
#include "ipc.h"
#include "peers.h"
#include "residency.h"
#include "stats.h"

#include <string.h>

/* A run of bytes that lie in one place. */
struct span {
    char *data;
    size_t bytes;
    int place;
    bool managed, imported;
};

static struct span find_span(const char *address, size_t bytes, int gpu, bool writes) {
    const struct allocation *allocation = allocation_at(address);
    struct span span = {backing_of(address), bytes, HOST, false, is_imported(allocation)};
    if (allocation != NULL && allocation->kind == MEMORY_MANAGED) {
        struct page *page = page_at(allocation, address);
        const size_t left = page->bytes - (size_t)(address - page->address);
        span = (struct span){span.data, left < bytes ? left : bytes,
                             page_in_place(page, gpu, writes), true, false};
    } else if (allocation != NULL) {
        span.place = allocation->place;
    }
    return span;
}

static bool is_peer_copy(struct span from, struct span to) {
    if (from.place == HOST || to.place == HOST) {
        return false;
    }
    if (from.managed || to.managed) {
        return sim_are_peers(from.place, to.place);
    }
    return peer_access(from.place, to.place) == PEER_ON ||
           peer_access(to.place, from.place) == PEER_ON;
}

static void copy_spans(struct operation *operation, enum fault fault) {
    const size_t bytes = operation->transfer.bytes;
    uint64_t to_host = 0;
    for (size_t done = 0; done < bytes;) {
        const struct span from =
            find_span(operation->transfer.from + done, bytes - done, operation->gpu, false);
        const struct span to =
            find_span(operation->transfer.to + done, from.bytes, operation->gpu, true);
        const bool direct = is_peer_copy(from, to);
        if (!fault_drops_write(fault, direct || to.imported)) {
            memmove(to.data, from.data, to.bytes);
        }
        /* The owner's copy engines serve the owner's process alone. */
        if (from.imported || to.imported) {
            cost_access(&operation->cost, operation->gpu, from.place, false, to.bytes);
            cost_access(&operation->cost, operation->gpu, to.place, true, to.bytes);
        } else {
            cost_transfer(&operation->cost, from.place, to.place, to.bytes, direct);
        }
        to_host += from.place != HOST && to.place == HOST ? to.bytes : 0;
        done += to.bytes;
    }
    raise_to(&sim_stats.largest_copy_to_host_bytes, to_host);
    residency_evict(&operation->cost);
}

static void run_copy(struct operation *operation) {
    /* A copy has no element type: as doubles, a fault is wrong in floats too. */
    const size_t element_bytes = sizeof(double);
    const struct target target = {
        .data = operation->transfer.to,
        .count = operation->transfer.bytes / element_bytes,
        .pitch = element_bytes,
        .element_bytes = element_bytes,
    };
    run_with_faults(operation, &target, copy_spans);
}

static void run_set(struct operation *operation) {
    const size_t bytes = operation->transfer.bytes;
    for (size_t done = 0; done < bytes;) {
        const struct span to =
            find_span(operation->transfer.to + done, bytes - done, operation->gpu, true);
        memset(to.data, operation->transfer.value, to.bytes);
        cost_access(&operation->cost, operation->gpu, to.place, true, to.bytes);
        done += to.bytes;
    }
    residency_evict(&operation->cost);
}

static bool is_valid_range(const void *address, size_t bytes) {
    const struct allocation *allocation = allocation_at(address);
    return allocation != NULL ? allocation_holds(allocation, address, bytes)
                              : address != NULL && !address_is_stray(address);
}

static bool is_kind(const void *address, enum memory_kind kind) {
    const struct allocation *allocation = allocation_at(address);
    return allocation != NULL && allocation->kind == kind;
}

static bool is_host_memory(const void *address) {
    return !is_kind(address, MEMORY_DEVICE) && !is_kind(address, MEMORY_MANAGED);
}

enum call { SYNCHRONOUS, ASYNCHRONOUS, ASYNCHRONOUS_ROW };

static cudaError_t copy(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                        struct CUstream_st *stream, enum call call) {
    if (stream == NULL) {
        return cudaErrorInvalidResourceHandle;
    }
    if (kind > cudaMemcpyDefault) {
        return cudaErrorInvalidMemcpyDirection;
    }
    if (bytes == 0) {
        return cudaSuccess;
    }
    if (!is_valid_range(to, bytes) || !is_valid_range(from, bytes)) {
        return cudaErrorInvalidValue;
    }
    const bool is_work = call == ASYNCHRONOUS && bytes >= sim_settings()->work_bytes;
    if (is_work && fault_strikes(FAULT_REFUSE_LAUNCH, stream->gpu)) {
        return cudaErrorLaunchOutOfResources;
    }
    if (is_work && (allocation_at(to) == NULL || allocation_at(from) == NULL)) {
        sim_stats.pageable_copy_cpus |= cpus_of_thread();
    }
    if (stream->capture != NULL && (allocation_at(to) == NULL || allocation_at(from) == NULL)) {
        sim_violation("a graph captures a copy of pageable memory");
    }
    sim_stats.copies++;
    const struct mark end =
        queue_push(stream, &(struct operation){
                               .kind = OPERATION_TRANSFER,
                               .run = run_copy,
                               .is_work = is_work,
                               .is_free = call == ASYNCHRONOUS_ROW,
                               .transfer = {.to = to, .from = from, .bytes = bytes},
                           });
    /* Even cudaMemcpy returns early from a copy between device memories. */
    if (call == SYNCHRONOUS && !(is_kind(to, MEMORY_DEVICE) && is_kind(from, MEMORY_DEVICE))) {
        queue_wait(end);
    } else if (allocation_at(to) == NULL || allocation_at(from) == NULL ||
               (is_host_memory(to) && is_host_memory(from))) {
        queue_run_ahead(end);
    }
    return cudaSuccess;
}

static cudaError_t copy_async(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                              struct CUstream_st *stream) {
    queue_charge_host(1);
    return copy(to, from, bytes, kind, stream, ASYNCHRONOUS);
}

#if CUDART_VERSION >= 12080
static bool are_valid_attributes(const struct cudaMemcpyAttributes *attributes,
                                 const size_t *first_copy, size_t count, size_t copies) {
    bool valid = attributes != NULL && first_copy != NULL && count > 0 && first_copy[0] == 0;
    for (size_t i = 0; i < count && valid; i++) {
        valid = first_copy[i] < (i + 1 < count ? first_copy[i + 1] : copies) &&
                attributes[i].srcAccessOrder >= cudaMemcpySrcAccessOrderStream &&
                attributes[i].srcAccessOrder <= cudaMemcpySrcAccessOrderAny;
    }
    return valid;
}

/* A batch promises no order among its copies, so here the last goes first. */
static cudaError_t copy_batch(void *const *to, const void *const *from, const size_t *bytes,
                              size_t count, bool has_valid_attributes, cudaStream_t handle) {
    struct CUstream_st *stream = queue_find(handle);
    if (sim_settings()->driver_version < 12080) {
        return cudaErrorCallRequiresNewerDriver;
    }
    if (handle == NULL || stream == NULL || !has_valid_attributes) {
        return cudaErrorInvalidValue;
    }
    if (stream->capture != NULL) {
        return cudaErrorStreamCaptureUnsupported; /* and the capture goes on without the copies */
    }
    queue_charge_host(1);
    sim_stats.batches++;
    const size_t dropped = fault_drops_one(FAULT_DROP_PIECE, stream->gpu, count);
    cudaError_t status = cudaSuccess;
    for (size_t i = count; i-- > 0 && status == cudaSuccess;) {
        status = copy(to[i], from[i], i == dropped ? 0 : bytes[i], cudaMemcpyDefault, stream,
                      ASYNCHRONOUS);
    }
    return status;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemcpyBatchAsync(void *const *dsts, const void *const *srcs, const size_t *sizes,
                                 size_t count, struct cudaMemcpyAttributes *attrs,
                                 size_t *attrsIdxs, size_t numAttrs, cudaStream_t stream) {
#else
cudaError_t cudaMemcpyBatchAsync(void **dsts, void **srcs, size_t *sizes, size_t count,
                                 struct cudaMemcpyAttributes *attrs, size_t *attrsIdxs,
                                 size_t numAttrs, size_t *failIdx, cudaStream_t stream) {
    *failIdx = SIZE_MAX;
#endif
    return SIM_CALL(copy_batch(dsts, (const void *const *)srcs, sizes, count,
                               are_valid_attributes(attrs, attrsIdxs, numAttrs, count), stream));
}
#endif

/* A row is never work, and has no launch of its own to pay for. */
static cudaError_t copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch,
                             size_t width, size_t rows, enum cudaMemcpyKind kind,
                             struct CUstream_st *stream, enum call call) {
    cudaError_t status =
        width > to_pitch || width > from_pitch ? cudaErrorInvalidPitchValue : cudaSuccess;
    for (size_t row = 0; row < rows && status == cudaSuccess; row++) {
        status = copy(to + row * to_pitch, from + row * from_pitch, width, kind, stream, call);
    }
    return status;
}

static cudaError_t set(void *to, int value, size_t bytes, struct CUstream_st *stream) {
    if (stream == NULL) {
        return cudaErrorInvalidResourceHandle;
    }
    const struct allocation *allocation = allocation_at(to);
    if (allocation == NULL || !allocation_holds(allocation, to, bytes) ||
        (allocation->kind == MEMORY_DEVICE && allocation->place != stream->gpu &&
         peer_access(stream->gpu, allocation->place) != PEER_ON)) {
        return cudaErrorInvalidValue;
    }
    queue_push(stream, &(struct operation){
                           .kind = OPERATION_TRANSFER,
                           .run = run_set,
                           .transfer = {.to = to, .bytes = bytes, .value = value},
                       });
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind) {
    return SIM_CALL(copy(dst, src, count, kind, queue_find(NULL), SYNCHRONOUS));
}

cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind) {
    return SIM_CALL(
        copy_rows(dst, dpitch, src, spitch, width, height, kind, queue_find(NULL), SYNCHRONOUS));
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream) {
    return SIM_CALL(copy_rows(dst, dpitch, src, spitch, width, height, kind, queue_find(stream),
                              ASYNCHRONOUS_ROW));
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return SIM_CALL(copy_async(dst, src, count, kind, queue_find(stream)));
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return SIM_CALL(set(devPtr, value, count, queue_find(stream)));
}
