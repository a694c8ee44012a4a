/* Loops over elements, from read to nstream. cpu_stream.c and cuda_stream.cu have their code. */
#include "job/job.h"
#include "kernels/granules.h"
#include "kernels/verify.h"

#include <inttypes.h>
#include <math.h>

static uint64_t pass_bytes(const struct job *job) {
    const int crossings = array_count(job->kernel) + (job->kernel->shape == SHAPE_UPDATE);
    return crossings * touched_elements(job) * job->element_bytes;
}

/* An in-place kernel's result is known only if every sample starts from the same values. The
 * search's slices are not checked. */
static bool reset(struct sample *sample, struct error *error) {
    return sample->task->job->kernel->shape != SHAPE_UPDATE || sample->request.slice > 0 ||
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

static uint64_t marks_per_pass(const struct job *job) {
    uint64_t marks = 0;
    for (int segment = 0; segment < job->segments && is_random(job); segment++) {
        marks += marks_in_pass(touched_in_segment(job, segment).count, granule_elements(job));
    }
    return marks;
}

static bool check(struct task *task, struct error *error) {
    const struct job *job = task->job;
    const struct evidence *evidence = &task->evidence;
    const bool sums = job->kernel->shape == SHAPE_SUM;
    uint64_t terms = 0;
    if (task->terms != 0 && !evidence->sum_spoiled &&
        evidence->sum == task->terms * evidence->passes) {
        return true;
    }
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if ((sums ? array < job->kernel->inputs : array == ARRAY_Z) &&
            !check_array(task, array, &terms, error)) {
            return false;
        }
    }
    if (evidence->sum_spoiled) {
        return FAULT(error, "wrong data: the sum is NaN or not a whole number");
    }
    const uint64_t wanted = (terms + marks_per_pass(job)) * evidence->passes;
    task->terms = sums ? terms + marks_per_pass(job) : 0;
    return evidence->sum == wanted ||
           FAULT(error, "%s: the sum is %" PRIu64 ", not %" PRIu64,
                 is_random(job) ? "a granule was skipped, repeated or misread" : "wrong data",
                 evidence->sum, wanted);
}

const struct kernel_kind loop_kind = {
    .traits = HAS_TYPE | STRIDED | THREADED | TUNED | SHUFFLED | HAS_VARIANTS,
    .input = CONTENT_INITIAL,
    .shortest_sample_seconds = 1e-3,
    .pass_bytes = pass_bytes,
    .reset = reset,
    .check_sample = add_to_sum,
    .check = check,
    .gpu_method = GPU_LOOPS,
};
