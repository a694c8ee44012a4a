/* Host memory that is placed and touched first and page-locked afterwards: cudaHostAlloc would
 * choose the NUMA node and the page size itself. */
#include "cpu/host_memory.h"
#include "cuda/devices.h"

static int registering_gpu(const struct job *job) {
    return is_gpu(job->on) ? job->on.index : job->machine->first_own_gpu;
}

static bool supports(const struct job *job, struct place place, struct error *error) {
    (void)place;
    const struct cudaDeviceProp *properties = &device_at(registering_gpu(job))->properties;
    if (!properties->hostRegisterSupported) {
        return UNAVAILABLE(error, "gpu%d cannot page-lock host memory", registering_gpu(job));
    }
    return job->kernel->kind->input != CONTENT_CHASE || !is_gpu(job->on) ||
           properties->canUseHostPointerForRegisteredMem ||
           UNAVAILABLE(error, "gpu%d cannot follow the host's pointers", job->on.index);
}

static void release(struct buffer *buffer) {
    (void)cudaHostUnregister(buffer->data);
    host_release(buffer);
}

static bool allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    const char *const doing = "page-locking host memory";
    if (!host_allocate(buffer, job, error)) {
        return false;
    }
    if (!host_touch(buffer, job, error) || !use_device(registering_gpu(job), error) ||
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

const struct memory_kind pinned_memory = {
    .allocate = allocate,
    .release = release,
    .fill = host_fill,
    .compare = host_compare,
    .supports = supports,
    .locate = host_locate,
};
