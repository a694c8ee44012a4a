#include "cuda/feed.h"

#include "cuda/devices.h"

#include <string.h>

bool may_block(const struct job *job) {
    const int64_t backend = job->asked[AXIS_BACKEND];
    if (job->kernel->shape == SHAPE_MEMCPY && job->processor.staged) {
        return true;
    }
    if (backend == BACKEND_MANAGED) {
        return job->kernel->shape == SHAPE_MEMCPY ||
               (moves_pages(job) && job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH);
    }
    /* A copy blocks if either end is pageable, or if both are on the host. */
    for (int part = 0; part < job->parts && job->kernel->shape == SHAPE_MEMCPY; part++) {
        const int host_ends =
            !is_gpu(place_of(job, SIDE_FROM, part)) + !is_gpu(place_of(job, SIDE_TO, part));
        if (host_ends >= (backend == BACKEND_HOST ? 1 : 2)) {
            return true;
        }
    }
    return false;
}

static cudaError_t enqueue_copy(const struct feed *feed) {
    const struct job *job = feed->job;
    const struct span stretch = run_stretch(job, feed->part);
    const uint64_t offset = stretch.first * job->element_bytes;
    return cudaMemcpyAsync((char *)job->array[ARRAY_Z][feed->part]->data + offset,
                           (char *)job->array[ARRAY_A][feed->part]->data + offset,
                           stretch.count * job->element_bytes, cudaMemcpyDefault,
                           feed->lane.stream);
}

static bool enqueue_next(struct feed *feed, struct error *error) {
    cudaStream_t stream = feed->lane.stream;
    if (!use_device(feed->lane.device, error) ||
        (feed->queued == 0 && feed->part == 0 && !prefetch_arrays(feed->job, stream, error)) ||
        !cuda_ok(feed->launch != NULL ? launch_enqueue(feed->launch, stream) : enqueue_copy(feed),
                 feed->launch != NULL ? "launching the kernel" : "starting the copy", error)) {
        return false;
    }
    return ++feed->queued < feed->wanted || cuda_ok(timer_end(&feed->lane), "timing", error);
}

bool feed_in_turn(struct feed *const *feeds, int count, uint32_t rounds, struct error *error) {
    bool busy = true;
    for (uint32_t round = 0; round < rounds && busy; round++) {
        busy = false;
        for (int i = 0; i < count; i++) {
            if (feeds[i]->queued < feeds[i]->wanted) {
                busy = true;
                if (!enqueue_next(feeds[i], error)) {
                    return false;
                }
            }
        }
    }
    return true;
}

static void *feed_alone(void *argument) {
    struct feed *feed = argument;
    /* The clock runs before the first call does any work on the host. */
    if (cuda_ok(cudaEventSynchronize(feed->lane.start), "timing", &feed->error)) {
        (void)feed_in_turn(&feed, 1, UINT32_MAX, &feed->error);
    }
    return NULL;
}

bool feed_from_threads(struct feed *const *feeds, int count, struct error *error) {
    for (int i = 0; i < count; i++) {
        const int status = pthread_create(&feeds[i]->thread, NULL, feed_alone, feeds[i]);
        if (status != 0) {
            return FAULT(error, "cannot start a thread: %s", strerror(status));
        }
        feeds[i]->has_thread = true;
    }
    return true;
}

bool feed_join(struct feed *const *feeds, int count, struct error *error) {
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (feeds[i]->has_thread) {
            (void)pthread_join(feeds[i]->thread, NULL);
            feeds[i]->has_thread = false;
        }
        if (feeds[i]->error.cause != CAUSE_NONE) {
            *error = feeds[i]->error;
            ok = false;
        }
    }
    return ok;
}
