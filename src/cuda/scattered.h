/* memcpy under --random: the runtime copies each granule as a piece of its own, by a call each
 * (the variant `runtime`) or many to a call (`batch`). */
#pragma once

#include "job/job.h"

#include <cuda_runtime_api.h>

/* Of one segment, in their shuffled order. Listed before the timing, as a program's own would be.
 */
struct pieces {
    void **to, **from;
    size_t *bytes;
    size_t count;
    bool batched;
};

int list_scattered_variants(const struct job *job, struct variant *variants);

/* For task->variant. `pieces_free` follows also a failure. */
bool pieces_select(struct pieces *pieces, const struct task *task, int segment,
                   struct error *error);
void pieces_free(struct pieces *pieces);
cudaError_t pieces_enqueue(const struct pieces *pieces, cudaStream_t stream);
