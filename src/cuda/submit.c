#include "cuda/submit.h"

#include "cpu/topology.h"
#include "cuda/copies.h"
#include "cuda/devices.h"

#include <hwloc/glibc-sched.h>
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

static bool enqueue_next(struct submission *submission, struct error *error) {
    cudaStream_t stream = submission->timer.stream;
    if (!use_device(submission->timer.device, error) ||
        (submission->queued == 0 && submission->part == 0 &&
         !prefetch_arrays(submission->sample->task, stream, error)) ||
        !cuda_ok(submission->launch != NULL ? launch_enqueue(submission->launch, stream)
                                            : enqueue_copy(submission->sample, submission->part,
                                                           submission->queued, stream),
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

/* The NUMA node of the pageable memory that a submission copies, or NO_NODE. */
static int pageable_node(const struct submission *submission) {
    const struct job *job = submission->sample->task->job;
    if (!uses_copy_engine(job) || job->asked[AXIS_BACKEND] != BACKEND_HOST) {
        return NO_NODE;
    }
    const struct place from = place_of(job, SIDE_FROM, submission->part);
    const struct place end = is_gpu(from) ? place_of(job, SIDE_TO, submission->part) : from;
    if (end.kind == PLACE_NUMA) {
        return end.index;
    }
    return job->machine->user_memory_policy ? NO_NODE : job->machine->gpus[job->on.index].near_node;
}

/* The calling thread itself copies pageable memory to or from the driver's pinned buffers, so the
 * rate would depend on the socket that it happened to be on. It is bound before it starts, since
 * the clock is running by then. */
static void bind_near_memory(const struct submission *submission, pthread_attr_t *attributes) {
    const struct machine *machine = submission->sample->task->job->machine;
    const int index = pageable_node(submission);
    if (index == NO_NODE || machine->node_count == 1 || machine->pretend_topology) {
        return;
    }
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(topology()->hwloc, index);
    if (node != NULL && hwloc_bitmap_intersects(node->cpuset, topology()->allowed)) {
        hwloc_bitmap_t near = hwloc_bitmap_alloc();
        cpu_set_t cpus[MAX_THREADS / CPU_SETSIZE];
        hwloc_bitmap_and(near, node->cpuset, topology()->allowed);
        hwloc_cpuset_to_glibc_sched_affinity(topology()->hwloc, near, cpus, sizeof cpus);
        (void)pthread_attr_setaffinity_np(attributes, sizeof cpus, cpus);
        hwloc_bitmap_free(near);
    }
}

bool submit_from_threads(struct submission *const *work, int count, struct error *error) {
    for (int i = 0; i < count; i++) {
        pthread_attr_t attributes;
        (void)pthread_attr_init(&attributes);
        bind_near_memory(work[i], &attributes);
        const int status = pthread_create(&work[i]->thread, &attributes, submit_alone, work[i]);
        (void)pthread_attr_destroy(&attributes);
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
