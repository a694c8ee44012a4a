/* The platform's own copy: libc's on the CPU, and the CUDA runtime's on a GPU. */
#include "job/job.h"
#include "kernels/verify.h"

#include <string.h>

/* In a scattered copy of the default size. Each costs the host microseconds. */
enum { DEFAULT_GRANULES = 4096 };

static void settle(struct job *job) {
    int64_t *asked = job->asked;
    if (bounces(job) && asked[AXIS_BACKEND] == AUTO) {
        asked[AXIS_BACKEND] = BACKEND_HOST;
    }
    /* The runtime's own copy in order is one case, whether or not it was named. */
    if (is_gpu(job->on) && !is_random(job) &&
        (job->asked_variant == NULL || strcmp(job->asked_variant, "runtime") == 0)) {
        job->asked_variant = NULL;
        asked[AXIS_VARIANT] = NOT_APPLICABLE;
    }
}

static bool check_job(const struct job *job, struct error *error) {
    if (job->asked_variant != NULL && is_random(job) == bounces(job)) {
        return POINTLESS(error, "variant %s %s --random", job->asked_variant,
                         bounces(job) ? "cannot run under" : "needs");
    }
    bool on_a_gpu = false;
    FOR_EACH_BUFFER(job, array, segment) {
        on_a_gpu |= is_gpu(place_of(job, side_of(array), segment));
    }
    return on_a_gpu || !is_gpu(job->on) ||
           POINTLESS(error, "a memcpy within host memory is the CPU's work; use --on cpu");
}

static uint64_t default_bytes(const struct job *job, uint64_t usual) {
    const uint64_t granule = job->asked[AXIS_RANDOM];
    return is_scattered(job) ? MAX(MIN(usual / granule, DEFAULT_GRANULES), 1) * granule : 0;
}

/* A copy within one memory reads and writes it; one between two counts its payload once. */
static uint64_t pass_bytes(const struct job *job) {
    uint64_t elements = 0;
    for (int segment = 0; segment < job->segments; segment++) {
        const bool apart =
            are_apart(place_of(job, SIDE_FROM, segment), place_of(job, SIDE_TO, segment));
        elements += (apart ? 1 : 2) * touched_in_segment(job, segment).count;
    }
    return elements * job->element_bytes;
}

static bool check(struct task *task, struct error *error) {
    uint64_t terms = 0;
    return check_array(task, ARRAY_Z, &terms, error);
}

/* A scattered copy has a pass per sample, and each must show all of its own granules. */
static bool reset(struct sample *sample, struct error *error) {
    return !is_random(sample->task->job) ||
           fill_array(sample->task, ARRAY_Z, CONTENT_POISON, error);
}

static bool check_sample(const struct sample *sample, struct error *error) {
    return !is_random(sample->task->job) || check(sample->task, error);
}

/* A pass counts only if it restores a byte that was cleared before it. An element's last byte holds
 * most of its exponent, so it is never 0. That store and load would slow a copy of a few
 * nanoseconds by several percent, so a tiny one goes without. */
static struct loop_tally copy_chunk(const struct loop_work *work) {
    const uint64_t bytes = work->chunk.count * work->element_bytes;
    const char *from = (char *)work->array[ARRAY_A] + work->chunk.first * work->element_bytes;
    char *to = (char *)work->array[ARRAY_Z] + work->chunk.first * work->element_bytes;
    volatile char *witness =
        to + bytes - (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 1 : work->element_bytes);
    struct loop_tally tally = {0};
    for (; bytes < 2 * KIB && tally.passes < work->passes; tally.passes++) {
        memcpy(to, from, bytes);
        __asm__ volatile("" ::: "memory");
    }
    for (uint64_t pass = tally.passes; pass < work->passes; pass++) {
        *witness = 0;
        memcpy(to, from, bytes);
        __asm__ volatile("" ::: "memory");
        tally.passes += *witness != 0;
    }
    return tally;
}

const struct kernel_kind memcpy_kind = {
    .traits = HAS_TYPE | THREADED,
    .gpu_traits = SHUFFLED | HAS_VARIANTS,
    .input = CONTENT_INITIAL,
    .shortest_sample_seconds = 1e-3,
    .spare_bytes = 64 * KIB, /* 256 bytes for each pass of a sample: see cuda/copies.h */
    .threaded_variant = "bounce",
    .settle = settle,
    .check_job = check_job,
    .default_bytes = default_bytes,
    .pass_bytes = pass_bytes,
    .reset = reset,
    .check_sample = check_sample,
    .check = check,
    .variant = {"libc", "runtime"},
    .gpu_variants = (const char *const[]){"runtime", "batch", "bounce", NULL},
    .cpu_loop = copy_chunk,
    .gpu_method = GPU_COPY_ENGINE,
};
