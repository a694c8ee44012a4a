#include "cuda/memory.h"

/* Kernels, tallies and the driver's own growth need some room. */
static const double usable_fraction = 0.98;

bool device_free_bytes(int gpu, uint64_t *bytes, struct error *error) {
    size_t unused = 0;
    const bool usable =
        use_device(gpu, error) && gpu_usable(cudaMemGetInfo(&unused, &(size_t){0}), gpu, error);
    *bytes = (uint64_t)((double)unused * usable_fraction);
    return usable;
}

static bool allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    (void)job;
    if (!use_device(buffer->place.index, error) ||
        !cuda_ok(cudaMalloc(&buffer->data, buffer->bytes), "allocating device memory", error)) {
        return false;
    }
    buffer->gpu_data = buffer->data;
    return true;
}

static void release(struct buffer *buffer) {
    (void)cudaSetDevice(buffer->place.index);
    (void)cudaFree(buffer->data);
}

static bool fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                 const struct chase *chase, struct error *error) {
    (void)job;
    return fill_on_gpu(buffer->place.index, buffer, pattern, chase, error);
}

/* By the owner: a peer write can be lost with every call succeeding. */
static bool compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error) {
    (void)job;
    return compare_on_gpu(buffer->place.index, buffer, pattern, comparison, error);
}

static bool supports(const struct job *job, struct place place, struct error *error) {
    return uses_copy_engine(job) || same_place(place, job->on) ||
           job->machine->gpus[job->on.index].reaches[place.index] ||
           UNAVAILABLE(error, "gpu%d has no peer access to gpu%d", job->on.index, place.index);
}

const struct memory_kind device_memory = {
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .compare = compare,
    .supports = supports,
};
