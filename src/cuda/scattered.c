#include "cuda/scattered.h"

#include "cuda/runtime.h"
#include "job/job.h"
#include "kernels/granules.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CUDA_WITH_BATCHES = 12080,
    /* The link can start on one batch while the host prepares the next. */
    PIECES_PER_BATCH = 4096,
    /* A pass of so many calls takes seconds, and so does building a graph of so many nodes. */
    MOST_PIECES = 1 << 20,
    MOST_PIECES_IN_A_GRAPH = 1 << 16,
};

static bool can_batch(const struct job *job, struct error *error) {
    if (job->asked[AXIS_LAUNCH] == LAUNCH_GRAPH) {
        return POINTLESS(error, "variant batch cannot be captured in a graph");
    }
    return has_cuda(FIRST_CUDA_WITH_BATCHES) ||
           UNAVAILABLE(error, "variant batch needs a toolkit and a driver for CUDA 12.8 or later");
}

int list_scattered_variants(const struct job *job, struct variant *variants) {
    struct error unsuitable;
    variants[0] = (struct variant){"runtime"};
    variants[1] = (struct variant){"batch"};
    return 1 + can_batch(job, &unsuitable);
}

static bool list_pieces(struct pieces *pieces, const struct task *task, int segment,
                        struct error *error) {
    const struct job *job = task->job;
    const uint64_t count = granules_in_segment(job, segment);
    const uint64_t most =
        job->asked[AXIS_LAUNCH] == LAUNCH_GRAPH ? MOST_PIECES_IN_A_GRAPH : MOST_PIECES;
    if (count > most) {
        return UNAVAILABLE(error, "a pass can have at most %s; use a smaller --size",
                           count_text(most, "piece").text);
    }
    pieces->to = (void **)calloc(count, sizeof *pieces->to);
    pieces->from = (void **)calloc(count, sizeof *pieces->from);
    pieces->bytes = calloc(count, sizeof *pieces->bytes);
    if (pieces->to == NULL || pieces->from == NULL || pieces->bytes == NULL) {
        return OUT_OF_MEMORY(error);
    }
    const struct shuffle shuffle = shuffle_of(count);
    const uint64_t granule = job->asked[AXIS_RANDOM];
    const uint64_t bytes = touched_in_segment(job, segment).count * job->element_bytes;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t offset = granule_at(shuffle, i) * granule;
        pieces->to[i] = (char *)task->array[ARRAY_Z][segment]->data + offset;
        pieces->from[i] = (char *)task->array[ARRAY_A][segment]->data + offset;
        pieces->bytes[i] = MIN(granule, bytes - offset);
    }
    pieces->count = count;
    return true;
}

bool pieces_select(struct pieces *pieces, const struct task *task, int segment,
                   struct error *error) {
    pieces->batched = strcmp(task->variant.name, "batch") == 0;
    return (!pieces->batched || can_batch(task->job, error)) &&
           (pieces->count > 0 || list_pieces(pieces, task, segment, error));
}

void pieces_free(struct pieces *pieces) {
    free((void *)pieces->to);
    free((void *)pieces->from);
    free(pieces->bytes);
}

#if CUDART_VERSION >= 12080
static cudaError_t enqueue_batch(const struct pieces *pieces, size_t first, size_t count,
                                 cudaStream_t stream) {
    struct cudaMemcpyAttributes attributes = {.srcAccessOrder = cudaMemcpySrcAccessOrderStream};
    size_t applies_from = 0;
#if CUDART_VERSION >= 13000
    return cudaMemcpyBatchAsync(pieces->to + first, (const void *const *)pieces->from + first,
                                pieces->bytes + first, count, &attributes, &applies_from, 1,
                                stream);
#else
    size_t failed = 0;
    return cudaMemcpyBatchAsync(pieces->to + first, pieces->from + first, pieces->bytes + first,
                                count, &attributes, &applies_from, 1, &failed, stream);
#endif
}
#else
#define enqueue_batch(...) cudaErrorNotSupported
#endif

cudaError_t pieces_enqueue(const struct pieces *pieces, cudaStream_t stream) {
    const size_t per_call = pieces->batched ? PIECES_PER_BATCH : 1;
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < pieces->count && status == cudaSuccess; i += per_call) {
        status = pieces->batched
                     ? enqueue_batch(pieces, i, MIN(per_call, pieces->count - i), stream)
                     : cudaMemcpyAsync(pieces->to[i], pieces->from[i], pieces->bytes[i],
                                       cudaMemcpyDefault, stream);
    }
    return status;
}
