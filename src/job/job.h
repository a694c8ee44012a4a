/* What follows from a job's description. */
#pragma once

#include "stream.h"

#include <string.h>

struct phrase place_text(struct place place);
/* "numa0+numa1", or "numa0:3+numa1:1" if the weights differ. */
struct phrase places_text(const struct places *places);

static inline bool same_place(struct place one, struct place other) {
    return one.kind == other.kind && one.index == other.index;
}

static inline bool is_gpu(struct place place) {
    return place.kind >= PLACE_GPU;
}

static inline bool is_borrowed(struct place place) {
    return place.kind >= PLACE_NO_RANK;
}

/* Among the ranks of this machine; negative if there is none. */
static inline int lender_of(struct place place) {
    return place.kind - PLACE_RANK;
}

/* Would data at `one` cross a link to reach `other`? `cpu` is near all of the host's memory. */
static inline bool are_apart(struct place one, struct place other) {
    return is_gpu(one) != is_gpu(other) ||
           ((is_gpu(one) || one.kind == other.kind) && one.index != other.index);
}

static inline bool is_tuned(const struct kernel *kernel) {
    return (kernel->kind->traits & TUNED) != 0;
}

static inline bool is_between_cores(const struct kernel *kernel) {
    return kernel->kind->cpu_exchange != NULL;
}

/* True of a chase under --load, also at 0%, and of its load. */
static inline bool is_loaded(const struct job *job) {
    return job->asked[AXIS_LOAD] >= 0;
}

static inline bool measures_rate(const struct job *job) {
    return job->kernel->kind->hops_per_pass == 0;
}

/* A copy engine moves data straight from one place to the other, and not through its GPU. */
static inline bool uses_copy_engine(const struct job *job) {
    return is_gpu(job->on) && job->kernel->kind->gpu_method == GPU_COPY_ENGINE;
}

static inline bool has_array(const struct kernel *kernel, int array) {
    return array == ARRAY_Z ? kernel->shape >= SHAPE_STORE : array < kernel->inputs;
}

static inline int array_count(const struct kernel *kernel) {
    return kernel->inputs + has_array(kernel, ARRAY_Z);
}

static inline bool has_side(const struct kernel *kernel, int side) {
    return has_array(kernel, side == SIDE_FROM ? ARRAY_A : ARRAY_Z);
}

static inline int side_of(int array) {
    return array == ARRAY_Z ? SIDE_TO : SIDE_FROM;
}

static inline uint64_t array_bytes(const struct job *job) {
    return job->elements * job->element_bytes;
}

/* Every array has job->segments buffers; those of an array that is not split are all in one place.
 */
static inline struct place place_of(const struct job *job, int side, int segment) {
    return job->side[side].at[job->side[side].count > 1 ? segment : 0];
}

/* Loops over each segment of each array that the kernel has. */
// NOLINTBEGIN(bugprone-macro-parentheses): `array` and `segment` are declared
#define FOR_EACH_BUFFER(job, array, segment)                                                  \
    for (int array = 0; (array) < ARRAY_COUNT; (array)++)                                     \
        for (int segment = 0; (segment) < (job)->segments && has_array((job)->kernel, array); \
             (segment)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Is it among the `gpu_variants` of the kernel's kind? */
bool lists_gpu_variant(const struct kernel *kernel, const char *name);
/* The touched elements of a segment, numbered through the whole array. */
struct span touched_in_segment(const struct job *job, int segment);
uint64_t touched_elements(const struct job *job);
struct split split_of(const struct job *job);
/* Of the cache lines that a pass touches, in all its arrays. */
uint64_t footprint_bytes(const struct job *job);
uint64_t buffer_bytes(const struct job *job, int array, int segment);
/* Do its pages go to the nodes of its threads, so that other threads would need other pages? */
bool is_placed_by_threads(const struct job *job);
/* Do they run on the same processor with their arrays in the same places, and were they asked the
 * same but for the axes in `may_differ`, which has a bit for each? */
bool are_alike(const struct job *one, const struct job *other, unsigned may_differ);
/* Can its inputs be used again as they are? Laying a chase also readies the caches for it, and its
 * links lead into the other segments. */
bool inputs_last(const struct job *job);
/* Does the job reach any of its arrays over a link? */
bool has_remote_array(const struct job *job);
/* The first place of its arrays that another rank lends; NULL if there is none. */
const struct place *borrowed_place(const struct job *job);
/* The lender's CUDA index for the GPU of such a place. */
int index_on_lender(const struct machine *machine, struct place place);
/* Do its pages have to be put back before every pass? */
bool moves_pages(const struct job *job);
/* Do its managed pages come to its processor, rather than being used where they are? */
bool migrates(const struct job *job);
/* Brings a task's arrays to its processor under --migrate prefetch; does nothing otherwise. */
bool prefetch_arrays(const struct task *task, void *stream, struct error *error);

static inline bool is_random(const struct job *job) {
    return job->asked[AXIS_RANDOM] > 0;
}

/* A GPU's memcpy under --random, which copies each granule by itself. */
static inline bool is_scattered(const struct job *job) {
    return is_random(job) && uses_copy_engine(job);
}

static inline bool launches_each_pass(const struct job *job) {
    return job->asked[AXIS_LAUNCH] > LAUNCH_FUSED;
}

/* Is the host's time in the runtime's calls included in what is measured? */
static inline bool counts_host_time(const struct job *job) {
    return launches_each_pass(job) || is_scattered(job);
}

/* `name` may be NULL. */
static inline bool is_threaded_variant(const struct kernel *kernel, const char *name) {
    const char *threaded = kernel->kind->threaded_variant;
    return name != NULL && threaded != NULL && strcmp(name, threaded) == 0;
}

static inline bool bounces(const struct job *job) {
    return is_gpu(job->on) && is_threaded_variant(job->kernel, job->asked_variant);
}

/* What is visited in one go: a granule of --random, or else one element. */
static inline uint64_t granule_elements(const struct job *job) {
    return is_random(job) ? (uint64_t)job->asked[AXIS_RANDOM] / job->element_bytes : 1;
}

/* Granules are counted from the start of each segment, whose last one may be short. */
static inline uint64_t granules_in_segment(const struct job *job, int segment) {
    return divide_up(touched_in_segment(job, segment).count, granule_elements(job));
}

/* 1 for --size L1, and so on; 0 for any other size. */
static inline int asked_level(const struct job *job) {
    return level_of_size(job->asked[AXIS_SIZE]);
}

/* NULL if the batch has no sample of that job. */
static inline const struct sample *sample_of(const struct batch *batch, const struct job *job) {
    for (int j = 0; j < batch->count; j++) {
        if (batch->at[j]->task->job == job) {
            return batch->at[j];
        }
    }
    return NULL;
}
