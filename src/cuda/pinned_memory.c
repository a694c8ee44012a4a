/* Host memory that is placed and touched first and page-locked afterwards. cudaHostAlloc would
 * choose the NUMA node and the page size itself, so it serves only where the driver cannot lock
 * existing pages: under confidential computing, and on some Jetsons. */
#include "cpu/host_memory.h"
#include "cuda/memory.h"

static const char *const doing = "page-locking host memory";

static bool can_register(const struct job *job) {
    const int gpu = serving_gpu(job);
    return gpu_properties(gpu)->hostRegisterSupported && !job->machine->gpus[gpu].confidential;
}

static bool supports(const struct job *job, struct place place, struct error *error) {
    (void)place;
    return job->kernel->kind->input != CONTENT_CHASE || !is_gpu(job->on) || !can_register(job) ||
           gpu_properties(job->on.index)->canUseHostPointerForRegisteredMem ||
           UNAVAILABLE(error, "gpu%d cannot follow the host's pointers", job->on.index);
}

/* A buffer's state is the address from cudaHostAlloc, if it has one. */
static void release(struct buffer *buffer) {
    if (buffer->state != NULL) {
        (void)cudaFreeHost(buffer->state);
        return;
    }
    (void)cudaHostUnregister(buffer->data);
    host_release(buffer);
}

static bool allocate_by_runtime(struct buffer *buffer, struct error *error) {
    if (!cuda_ok(cudaHostAlloc(&buffer->state, host_mapping_bytes(buffer),
                               cudaHostAllocPortable | cudaHostAllocMapped),
                 doing, error)) {
        return false;
    }
    buffer->gpu_data = buffer->data = (char *)buffer->state + buffer->skew;
    return true;
}

static bool allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    if (!use_device(serving_gpu(job), error)) {
        return false;
    }
    if (!can_register(job)) {
        return allocate_by_runtime(buffer, error);
    }
    if (!host_allocate(buffer, job, error)) {
        return false;
    }
    if (!host_touch(buffer, job, error) ||
        !cuda_ok(cudaHostRegister(buffer->data, buffer->bytes,
                                  cudaHostRegisterPortable | cudaHostRegisterMapped),
                 doing, error)) {
        host_release(buffer);
        return false;
    }
    if (!cuda_ok(cudaHostGetDevicePointer(&buffer->gpu_data, buffer->data, 0), doing, error)) {
        release(buffer);
        return false;
    }
    return true;
}

static bool locate(struct buffer *buffer, const struct job *job, struct error *error) {
    return host_locate(buffer, job, error) &&
           (buffer->state == NULL || buffer->place.kind != PLACE_NUMA ||
            !(buffer->misplaced || buffer->unlocated) ||
            UNAVAILABLE(error,
                        "this driver chooses the node of pinned memory itself, so numa%d "
                        "cannot be named; try cpu",
                        buffer->place.index));
}

const struct memory_kind pinned_memory = {
    .allocate = allocate,
    .release = release,
    .fill = host_fill,
    .compare = host_compare,
    .supports = supports,
    .locate = locate,
};
