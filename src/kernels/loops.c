/* Loops over elements, from read to nstream. cpu_stream.c and cuda_stream.cu have their code. */
#include "measure/measure.h"

#include <inttypes.h>
#include <math.h>

static uint64_t pass_bytes(const struct job *job) {
    const int crossings = array_count(job->kernel) + (job->kernel->shape == SHAPE_UPDATE);
    return crossings * touched_elements(job) * job->element_bytes;
}

/* An in-place kernel's result is known only if every sample starts from the same values. */
static bool reset(struct sample *sample, struct error *error) {
    return sample->task->job->kernel->shape != SHAPE_UPDATE ||
           fill_array(sample->task, ARRAY_Z, CONTENT_INITIAL, error);
}

static bool add_to_sum(const struct sample *sample, struct error *error) {
    (void)error;
    const double sum = sample->result.sum;
    if (sum >= 0 && sum < 0x1p53 && sum == floor(sum)) {
        sample->task->evidence.sum += (uint64_t)sum;
    } else {
        sample->task->evidence.sum_spoiled = true;
    }
    return true;
}

static bool check(struct task *task, struct error *error) {
    const struct evidence *evidence = &task->evidence;
    uint64_t terms = 0;
    if (task->job->kernel->shape != SHAPE_SUM) {
        return check_array(task, ARRAY_Z, &terms, error);
    }
    for (int array = 0; array < task->job->kernel->inputs; array++) {
        if (!check_array(task, array, &terms, error)) {
            return false;
        }
    }
    if (evidence->sum_spoiled) {
        return FAULT(error, "wrong data: the sum is NaN or not a whole number");
    }
    return evidence->sum == terms * evidence->passes ||
           FAULT(error, "wrong data: the sum is %" PRIu64 ", not %" PRIu64, evidence->sum,
                 terms * evidence->passes);
}

const struct kernel_kind loop_kind = {
    .traits = TYPED | STRIDED | THREADED | TUNED,
    .input = CONTENT_INITIAL,
    .shortest_sample_seconds = 1e-3,
    .pass_bytes = pass_bytes,
    .reset = reset,
    .check_sample = add_to_sum,
    .check = check,
    .gpu_method = GPU_LOOPS,
};
