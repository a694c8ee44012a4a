#include "cuda/feeder.h"

#include "cuda/runtime.h"
#include "machine/topology.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <string.h>

int pageable_node(const struct job *job, int segment) {
    if (!uses_copy_engine(job) || job->asked[AXIS_BACKEND] != BACKEND_HOST) {
        return NO_NODE;
    }
    const struct place from = place_of(job, SIDE_FROM, segment);
    const struct place end = is_gpu(from) ? place_of(job, SIDE_TO, segment) : from;
    if (end.kind == PLACE_NUMA) {
        return end.index;
    }
    return job->machine->user_memory_policy ? NO_NODE : job->machine->gpus[job->on.index].near_node;
}

/* A thread copies pageable memory to or from pinned buffers itself, also inside the runtime, so the
 * rate would depend on the socket that it happened to be on. Other threads are given all of this
 * process's CPUs: under OMP_PROC_BIND they would all inherit the first thread's one. */
static void bind_to_node(const struct machine *machine, int index, pthread_attr_t *attributes) {
    if (machine->pretend_topology) {
        return;
    }
    hwloc_obj_t node =
        index != NO_NODE ? hwloc_get_numanode_obj_by_os_index(topology()->hwloc, index) : NULL;
    hwloc_bitmap_t usable = hwloc_bitmap_dup(topology()->allowed);
    if (node != NULL && hwloc_bitmap_intersects(node->cpuset, usable)) {
        hwloc_bitmap_and(usable, usable, node->cpuset);
    }
    cpu_set_t cpus[MAX_THREADS / CPU_SETSIZE];
    hwloc_cpuset_to_glibc_sched_affinity(topology()->hwloc, usable, cpus, sizeof cpus);
    (void)pthread_attr_setaffinity_np(attributes, sizeof cpus, cpus);
    hwloc_bitmap_free(usable);
}

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR) {
    }
}

static void *serve(void *argument) {
    struct feeder *feeder = argument;
    (void)use_device(feeder->device, &feeder->error);
    for (;;) {
        (void)sem_post(&feeder->done);
        await(&feeder->go);
        if (!feeder->exists) {
            return NULL;
        }
        (void)feeder->work(feeder->argument, &feeder->error);
    }
}

bool feeder_create(struct feeder *feeder, const struct job *job, int node, struct error *error) {
    if (feeder->exists) {
        return true;
    }
    feeder->device = job->on.index;
    (void)sem_init(&feeder->go, 0, 0);
    (void)sem_init(&feeder->done, 0, 0);
    pthread_attr_t attributes;
    (void)pthread_attr_init(&attributes);
    bind_to_node(job->machine, node, &attributes);
    const int status = pthread_create(&feeder->thread, &attributes, serve, feeder);
    (void)pthread_attr_destroy(&attributes);
    feeder->exists = feeder->busy = status == 0;
    return status == 0 ? feeder_wait(feeder, error)
                       : FAULT(error, "cannot start a thread: %s", strerror(status));
}

void feeder_destroy(struct feeder *feeder) {
    if (feeder->exists) {
        feeder->exists = false;
        (void)sem_post(&feeder->go);
        (void)pthread_join(feeder->thread, NULL);
        (void)sem_destroy(&feeder->go);
        (void)sem_destroy(&feeder->done);
    }
}

void feeder_start(struct feeder *feeder) {
    feeder->error.cause = CAUSE_NONE;
    feeder->busy = true;
    (void)sem_post(&feeder->go);
}

bool feeder_wait(struct feeder *feeder, struct error *error) {
    if (!feeder->busy) {
        return true;
    }
    await(&feeder->done);
    feeder->busy = false;
    if (feeder->error.cause != CAUSE_NONE) {
        *error = feeder->error;
    }
    return feeder->error.cause == CAUSE_NONE;
}
