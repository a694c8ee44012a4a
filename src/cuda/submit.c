#include "cuda/submit.h"

#include "cuda/devices.h"

#include <string.h>

bool may_block(const struct job *job) {
    const int64_t backend = job->asked[AXIS_BACKEND];
    if (job->processor.staged) {
        return true;
    }
    if (backend == BACKEND_MANAGED) {
        return uses_copy_engine(job) ||
               (moves_pages(job) && job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH);
    }
    /* A copy blocks if either end is pageable, or if both are on the host. */
    for (int part = 0; part < job->parts && uses_copy_engine(job); part++) {
        const int host_ends =
            !is_gpu(place_of(job, SIDE_FROM, part)) + !is_gpu(place_of(job, SIDE_TO, part));
        if (host_ends >= (backend == BACKEND_HOST ? 1 : 2)) {
            return true;
        }
    }
    return false;
}

static cudaError_t enqueue_copy(const struct submission *submission) {
    const struct task *task = submission->sample->task;
    const struct job *job = task->job;
    const struct span stretch = sample_span(submission->sample, submission->part);
    const uint64_t offset = stretch.first * job->element_bytes;
    return cudaMemcpyAsync((char *)task->array[ARRAY_Z][submission->part]->data + offset,
                           (char *)task->array[ARRAY_A][submission->part]->data + offset,
                           stretch.count * job->element_bytes, cudaMemcpyDefault,
                           submission->timer.stream);
}

static bool enqueue_next(struct submission *submission, struct error *error) {
    cudaStream_t stream = submission->timer.stream;
    if (!use_device(submission->timer.device, error) ||
        (submission->queued == 0 && submission->part == 0 &&
         !prefetch_arrays(submission->sample->task, stream, error)) ||
        !cuda_ok(submission->launch != NULL ? launch_enqueue(submission->launch, stream)
                                            : enqueue_copy(submission),
                 submission->launch != NULL ? "launching the kernel" : "starting the copy",
                 error)) {
        return false;
    }
    return ++submission->queued < submission->wanted ||
           cuda_ok(timer_end(&submission->timer), "timing", error);
}

bool submit_in_turn(struct submission *const *work, int count, uint32_t rounds,
                    struct error *error) {
    bool busy = true;
    for (uint32_t round = 0; round < rounds && busy; round++) {
        busy = false;
        for (int i = 0; i < count; i++) {
            if (work[i]->queued < work[i]->wanted) {
                busy = true;
                if (!enqueue_next(work[i], error)) {
                    return false;
                }
            }
        }
    }
    return true;
}

static void *submit_alone(void *argument) {
    struct submission *submission = argument;
    /* The clock runs before the first call does any work on the host. */
    if (cuda_ok(cudaEventSynchronize(submission->timer.start), "timing", &submission->error)) {
        (void)submit_in_turn(&submission, 1, UINT32_MAX, &submission->error);
    }
    return NULL;
}

bool submit_from_threads(struct submission *const *work, int count, struct error *error) {
    for (int i = 0; i < count; i++) {
        const int status = pthread_create(&work[i]->thread, NULL, submit_alone, work[i]);
        if (status != 0) {
            return FAULT(error, "cannot start a thread: %s", strerror(status));
        }
        work[i]->has_thread = true;
    }
    return true;
}

bool join_submitters(struct submission *const *work, int count, struct error *error) {
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (work[i]->has_thread) {
            (void)pthread_join(work[i]->thread, NULL);
            work[i]->has_thread = false;
        }
        if (work[i]->error.cause != CAUSE_NONE) {
            *error = work[i]->error;
            ok = false;
        }
    }
    return ok;
}
