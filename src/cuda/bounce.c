#include "cuda/bounce.h"

#include "cpu/topology.h"
#include "cuda/devices.h"
#include "cuda/feeder.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 2,
    /* Small enough for a thread's two to stay in its core's cache, and large enough that the link
     * takes several times longer over one than the host does over the call. */
    MOST_CHUNK_BYTES = 1 << 20,
    LEAST_CHUNK_BYTES = 64 << 10,
    MOST_DEFAULT_THREADS = 16,
};

struct slot {
    char *buffer;
    cudaEvent_t moved;
    struct span chunk; /* that the link is moving; empty if none */
};

/* One host thread, with its stream and its buffers. */
struct copier {
    struct bounce *bounce;
    struct feeder feeder;
    cudaStream_t stream;
    struct slot slot[SLOTS];
};

struct bounce {
    struct buffer pinned;
    bool to_gpu;
    uint64_t bytes, chunk_bytes;
    char *to;
    const char *from;
    atomic_uint_fast64_t taken; /* bytes */
    int copier_count;
    struct copier copiers[];
};

static const char *const doing = "copying through pinned buffers";

/* The cores that its threads are bound to. */
static int near_cores(const struct job *job) {
    const struct numa_node *node = find_node(job->machine, pageable_node(job, 0));
    return node != NULL && node->cores > 0 ? node->cores : job->machine->cores;
}

bool bounce_describe(struct job *job, struct error *error) {
    const struct place from = place_of(job, SIDE_FROM, 0);
    if (job->asked[AXIS_BACKEND] != BACKEND_HOST || job->parts > 1 ||
        is_gpu(from) == is_gpu(place_of(job, SIDE_TO, 0))) {
        return POINTLESS(error, "variant bounce copies between one GPU and one place in pageable "
                                "memory (--backend host)");
    }
    const double share = fmin(job->machine->cores, job->machine->cpu_quota) / job->bouncing_jobs;
    const int cores = (int)fmax(1, fmin(share, (double)near_cores(job) / job->slots));
    job->processor.threads = job->asked[AXIS_THREADS] > 0 ? (int)job->asked[AXIS_THREADS]
                                                          : MIN(cores, MOST_DEFAULT_THREADS);
    job->processor.oversubscribed |= job->processor.threads > fmin(share, cores);
    return pinned_memory.supports(job, from, error);
}

/* Waits for the link to be done with the slot, and takes out what it brought. */
static bool empty_slot(const struct bounce *bounce, struct slot *slot, struct error *error) {
    const struct span chunk = slot->chunk;
    slot->chunk.count = 0;
    if (chunk.count > 0 && !cuda_ok(cudaEventSynchronize(slot->moved), doing, error)) {
        return false;
    }
    if (chunk.count > 0 && !bounce->to_gpu) {
        memcpy(bounce->to + chunk.first, slot->buffer, chunk.count);
    }
    return true;
}

static bool send_chunk(const struct copier *copier, struct slot *slot, struct span chunk,
                       struct error *error) {
    const struct bounce *bounce = copier->bounce;
    void *to = bounce->to_gpu ? bounce->to + chunk.first : slot->buffer;
    const void *from = bounce->to_gpu ? slot->buffer : bounce->from + chunk.first;
    if (bounce->to_gpu) {
        memcpy(slot->buffer, bounce->from + chunk.first, chunk.count);
    }
    slot->chunk = chunk;
    return cuda_ok(cudaMemcpyAsync(to, from, chunk.count, cudaMemcpyDefault, copier->stream), doing,
                   error) &&
           cuda_ok(cudaEventRecord(slot->moved, copier->stream), doing, error);
}

/* Chunks go to whichever thread is free, so a slow core holds up only its last one. */
static bool run_copier(void *argument, struct error *error) {
    struct copier *copier = argument;
    struct bounce *bounce = copier->bounce;
    for (int turn = 0; empty_slot(bounce, &copier->slot[turn], error); turn = !turn) {
        const uint64_t first = atomic_fetch_add(&bounce->taken, bounce->chunk_bytes);
        if (first >= bounce->bytes) {
            return empty_slot(bounce, &copier->slot[!turn], error);
        }
        const struct span chunk = {first, MIN(bounce->chunk_bytes, bounce->bytes - first)};
        if (!send_chunk(copier, &copier->slot[turn], chunk, error)) {
            return false;
        }
    }
    return false;
}

static bool add_copier(struct bounce *bounce, const struct job *job, struct error *error) {
    char *buffers =
        (char *)bounce->pinned.data + bounce->chunk_bytes * SLOTS * bounce->copier_count;
    struct copier *copier = &bounce->copiers[bounce->copier_count++];
    *copier = (struct copier){.bounce = bounce, .feeder = {.work = run_copier, .argument = copier}};
    cudaError_t status = cudaStreamCreateWithFlags(&copier->stream, cudaStreamNonBlocking);
    for (int i = 0; i < SLOTS && status == cudaSuccess; i++) {
        copier->slot[i].buffer = buffers + i * bounce->chunk_bytes;
        status = cudaEventCreateWithFlags(&copier->slot[i].moved, cudaEventDisableTiming);
    }
    return cuda_ok(status, "creating a stream", error) &&
           feeder_create(&copier->feeder, job, pageable_node(job, 0), error);
}

bool bounce_create(struct bounce **created, const struct job *job, struct error *error) {
    const uint64_t threads = job->processor.threads;
    struct bounce *bounce = *created =
        calloc(1, sizeof *bounce + threads * sizeof *bounce->copiers);
    if (bounce == NULL) {
        return OUT_OF_MEMORY(error);
    }
    bounce->to_gpu = is_gpu(place_of(job, SIDE_TO, 0));
    bounce->bytes = array_bytes(job);
    const uint64_t even = round_up(divide_up(bounce->bytes, threads * SLOTS), LEAST_CHUNK_BYTES);
    bounce->chunk_bytes = MIN(even, MOST_CHUNK_BYTES);
    /* A GPU's memory on `cpu` lies on the node nearest to it. */
    struct buffer pinned = {.kind = &pinned_memory,
                            .place.kind = PLACE_CPU,
                            .bytes = threads * SLOTS * bounce->chunk_bytes};
    if (!pinned_memory.allocate(&pinned, job, error)) {
        return false;
    }
    bounce->pinned = pinned;
    bool ok = true;
    while (ok && bounce->copier_count < job->processor.threads) {
        ok = add_copier(bounce, job, error);
    }
    return ok;
}

void bounce_destroy(struct bounce *bounce) {
    if (bounce == NULL) {
        return;
    }
    for (struct copier *copier = bounce->copiers; copier < bounce->copiers + bounce->copier_count;
         copier++) {
        feeder_destroy(&copier->feeder);
        for (int i = 0; i < SLOTS && copier->slot[i].moved != NULL; i++) {
            (void)cudaEventDestroy(copier->slot[i].moved);
        }
        if (copier->stream != NULL) {
            (void)cudaStreamSynchronize(copier->stream);
            (void)cudaStreamDestroy(copier->stream);
        }
    }
    if (bounce->pinned.data != NULL) {
        pinned_memory.release(&bounce->pinned);
    }
    free(bounce);
}

bool bounce_copy(struct bounce *bounce, void *to, const void *from, struct error *error) {
    bounce->to = to;
    bounce->from = from;
    bounce->taken = 0;
    /* Waking a thread that will find no chunk would only slow a small copy. */
    const int copiers =
        (int)MIN(divide_up(bounce->bytes, bounce->chunk_bytes), (uint64_t)bounce->copier_count);
    for (int i = 0; i < copiers; i++) {
        feeder_start(&bounce->copiers[i].feeder);
    }
    bool ok = true;
    for (int i = 0; i < copiers; i++) {
        ok &= feeder_wait(&bounce->copiers[i].feeder, error);
    }
    return ok;
}
