/* The GPU's code variants and their names. Those in the first group may end in -keep, and
 * tile-B and wide-B then in -pdl.
 *
 *   tile-B  wide-B        B threads per block, on a grid that covers the arrays once
 *   sparse-B              the same with one element per thread, for strides
 *   staged-B-tT-xN        the same through shared memory: T bytes per input, N blocks per SM
 *   loop-B-xN  loop-B-gG  N blocks per SM, or G in all, walk the arrays; strided-... likewise
 *
 * A load has only these, also without -keep:
 *
 *   load-B-xN  load-B-gG  as for loop-...
 *
 * These have a grid of -xN or -gG too, or one that covers the arrays with R accesses per thread:
 *
 *   l2-B-rR               for --size L2
 *   random-B-rR-uU        for --random, with U elements in flight; random16-... with U vectors
 *   ragged16-B-rR-uU      the same in vectors, for granules of any length
 *   atomic-B-rR           the same for in-place kernels, with one atomic operation per element */
#pragma once

#include "cuda/kernel_args.h"
#include "job/job.h"

struct gpu_variant {
    enum gpu_form form;
    unsigned block, per_sm, tile_bytes, grid, rounds, unroll;
    bool keep;      /* loads ask L2 to evict their lines last, so written lines leave it in order */
    bool dependent; /* programmatic dependent launch: it is set up while the pass before runs */
};

bool gpu_knows_variant(const char *name);
int gpu_list_variants(const struct job *job, struct variant *variants);
/* Reads task->variant, and checks that it suits the job. */
bool gpu_read_variant(const struct task *task, struct gpu_variant *variant, struct error *error);

/* NULL if the job's kernel has no such form. */
const void *kernel_of(const struct gpu_variant *variant, const struct job *job);

/* Does it deal its work to the job's segments by their weights, and not in turn? */
bool heeds_weights(const struct gpu_variant *variant, const struct job *job);

static inline bool shuffles(const struct gpu_variant *variant) {
    return variant->form >= FORM_RANDOM;
}

/* Its threads loop, so it can run on a grid of any size. */
static inline bool takes_any_grid(const struct gpu_variant *variant) {
    return variant->form >= FORM_LOOP;
}

/* Its grid is sized by the GPU or the user, and not by the arrays. */
static inline bool is_grid_stride(const struct gpu_variant *variant) {
    return takes_any_grid(variant) && variant->rounds == 0;
}

/* What a thread loads or stores at once. */
static inline uint64_t pack_bytes(const struct gpu_variant *variant, const struct job *job) {
    const bool by_element = variant->form == FORM_SPARSE || variant->form == FORM_STRIDED ||
                            variant->form == FORM_RANDOM || variant->form == FORM_ATOMIC;
    return by_element ? job->element_bytes : VECTOR_BYTES;
}

static inline bool can_stride(const struct gpu_variant *variant) {
    return variant->form == FORM_SPARSE || variant->form == FORM_STRIDED;
}

/* A covering grid fills the GPU, and a twin on another stream would have to wait for it. Such twins
 * run as the segments of one grid instead, which also keeps the two directions in step. Random
 * jobs cannot, since each needs a sum of its own. */
static inline bool can_share_grid(const struct job *job) {
    return job->twin != NULL && is_tuned(job->kernel) && !is_random(job) &&
           2 * job->segments <= MAX_SEGMENTS && job->elements == job->twin->elements &&
           job->asked[AXIS_BACKEND] != BACKEND_MANAGED;
}

/* The arrays that a kernel loads. */
static inline int loaded_arrays(const struct kernel *kernel) {
    return kernel->inputs + (kernel->shape == SHAPE_UPDATE);
}
