/* Latency: one thread follows pointers round a random cycle through the array. */
#include "job/job.h"
#include "kernels/verify.h"

static uint64_t pass_bytes(const struct job *job) {
    return HOPS_PER_PASS * job->element_bytes;
}

/* A cache holds its share of a chase only after a few laps. Beyond it, the first hops are slower
 * while they evict lines that were written, which would show in a curve's short idle point. */
static double warm_up_passes(const struct job *job) {
    const uint64_t lines = job->processor.last_cache_bytes / job->processor.line_bytes;
    const uint64_t hops = job->in_cache                        ? 3 * touched_elements(job)
                          : job->asked[AXIS_LOAD_PERCENT] == 0 ? lines
                                                               : 0;
    return (double)hops / HOPS_PER_PASS;
}

/* Each sample goes on where the last one ended, or a short one would revisit cached nodes. */
static bool reset(struct sample *sample, struct error *error) {
    (void)error;
    const struct chase chase = chase_of(sample->task);
    sample->request.start = chase_address(&chase, sample->task->array[ARRAY_A][0]->position);
    return true;
}

static bool check_end(const struct sample *sample, struct error *error) {
    const struct task *task = sample->task;
    uint64_t *position = &task->array[ARRAY_A][0]->position;
    const struct chase chase = chase_of(task);
    *position += (uint64_t)sample->request.passes * HOPS_PER_PASS;
    return sample->result.end == chase_address(&chase, *position) ||
           FAULT(error, "the chase on %s ended at the wrong node", place_text(task->job->on).text);
}

static void follow(const struct sample_request *request, struct sample_result *result) {
    const void *node = request->start;
    uint32_t passes = 0;
    for (; passes < request->passes; passes++) {
        for (int hop = 0; hop < HOPS_PER_PASS; hop++) {
            node = *(const void *const volatile *)node;
        }
    }
    result->end = node;
    result->passes = passes;
}

const struct kernel_kind chase_kind = {
    .traits = STRIDED | SERIAL,
    .hops_per_pass = HOPS_PER_PASS,
    .steps_by_line = true,
    .input = CONTENT_CHASE,
    .shortest_sample_seconds = 5e-3,
    .pass_bytes = pass_bytes,
    .warm_up_passes = warm_up_passes,
    .reset = reset,
    .check_sample = check_end,
    .variant = {"chase", "chase"},
    .cpu_serial = follow,
    .gpu_method = GPU_ONE_THREAD,
};
