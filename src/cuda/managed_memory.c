/* Managed memory. A buffer's place is its home: where its pages are put before each timed pass. */
#include "cpu/host_memory.h"
#include "cuda/memory.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

/* CUDA 12.2 added locations, which name NUMA nodes too, and 13 gave them the plain names. */
#if CUDART_VERSION >= 12020
#if CUDART_VERSION < 13000
#define cudaMemAdvise cudaMemAdvise_v2
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#endif
static const bool knows_nodes = true;
#define PREFETCH_FLAGS 0,
static struct cudaMemLocation location(struct place place) {
    static const enum cudaMemLocationType types[] = {[PLACE_CPU] = cudaMemLocationTypeHost,
                                                     [PLACE_NUMA] = cudaMemLocationTypeHostNuma,
                                                     [PLACE_GPU] = cudaMemLocationTypeDevice};
    return (struct cudaMemLocation){.type = types[place.kind], .id = place.index};
}
#else
static const bool knows_nodes = false;
#define PREFETCH_FLAGS
static int location(struct place place) {
    return is_gpu(place) ? place.index : cudaCpuDeviceId;
}
#endif

/* The GPU through which calls about a buffer go. */
static int gpu_for(struct place home, const struct job *job) {
    return is_gpu(home) && !is_gpu(job->on) ? home.index : serving_gpu(job);
}

static bool pages_on_demand(const struct job *job, int gpu) {
    return job->machine->gpus[gpu].pages_on_demand;
}

/* Nothing tells where managed pages are. So a row is measured only where it is certain whether they
 * move, or it could give the rate of a migration that never took place. */
static bool movement_is_known(const struct job *job, struct place home, int gpu,
                              struct error *error) {
    const bool prefetches = job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH;
    const int64_t advice = job->asked[AXIS_ADVISE];
    if (!is_gpu(home) && !is_gpu(job->on)) {
        return !prefetches ||
               UNAVAILABLE(error, "the driver may ignore a prefetch between two NUMA nodes, so it "
                                  "is not known whether the pages would move");
    }
    if (job->machine->gpus[gpu].shares_host_memory) {
        return UNAVAILABLE(error, "gpu%d shares the host's memory, so no managed page moves", gpu);
    }
    /* Its access counters move pages against the advice, and the CPU can map its pages. */
    return prefetches || !job->machine->gpus[gpu].coherent ||
           (advice != ADVISE_ACCESSED_BY && advice != ADVISE_PREFERRED) ||
           UNAVAILABLE(error,
                       "gpu%d is cache-coherent with the host, so under --advise accessed-by or "
                       "preferred its driver may or may not move the pages; try --migrate prefetch",
                       gpu);
}

static bool supports(const struct job *job, struct place place, struct error *error) {
    const int gpu = gpu_for(place, job);
    if (!gpu_properties(gpu)->managedMemory) {
        return UNAVAILABLE(error, "gpu%d has no managed memory", gpu);
    }
    if (place.kind == PLACE_NUMA && !knows_nodes) {
        return UNAVAILABLE(error, "managed memory on a NUMA node needs CUDA 12.2");
    }
    const struct numa_node *node =
        place.kind == PLACE_NUMA ? find_node(job->machine, place.index) : NULL;
    if (node != NULL && node->kind == NODE_GPU) {
        return UNAVAILABLE(
            error, "numa%d is a GPU's memory, which managed memory reaches only by the GPU's name",
            place.index);
    }
    if (are_apart(place, job->on) && !movement_is_known(job, place, gpu, error)) {
        return false;
    }
    const bool stays_put =
        is_gpu(place) && same_place(place, job->on) && job->asked[AXIS_ADVISE] == ADVISE_NONE;
    const int weakest = is_gpu(place) && !pages_on_demand(job, place.index) ? place.index : gpu;
    return stays_put || pages_on_demand(job, weakest) ||
           UNAVAILABLE(error, "gpu%d cannot migrate managed pages on demand", weakest);
}

/* The driver refuses a node that is a GPU's or has no memory, and hwloc does not always know it. */
static bool place_ok(cudaError_t status, struct place place, const char *doing,
                     struct error *error) {
    const bool refused = place.kind == PLACE_NUMA &&
                         (status == cudaErrorInvalidValue || status == cudaErrorInvalidDevice);
    return cuda_ok(status, doing, error) ||
           (refused &&
            UNAVAILABLE(error, "the driver refuses numa%d for managed memory", place.index));
}

static bool advise(const struct buffer *buffer, enum cudaMemoryAdvise advice, struct place place,
                   struct error *error) {
    return place_ok(cudaMemAdvise(buffer->data, buffer->bytes, advice, location(place)), place,
                    "advising on managed memory", error);
}

static bool move(const struct buffer *buffer, const struct job *job, struct place to,
                 cudaStream_t stream, struct error *error) {
    const char *const doing = "moving managed pages";
    return use_device(gpu_for(buffer->place, job), error) &&
           place_ok(cudaMemPrefetchAsync(buffer->data, buffer->bytes, location(to),
                                         PREFETCH_FLAGS stream),
                    to, doing, error) &&
           (stream != NULL || cuda_ok(cudaStreamSynchronize(NULL), doing, error));
}

static bool fetch(struct buffer *buffer, const struct job *job, void *stream, struct error *error) {
    return move(buffer, job, job->on, stream, error);
}

/* Under read-mostly a prefetch would copy the pages, and leave the job's copy where it is. */
static bool send_home(struct buffer *buffer, const struct job *job, struct error *error) {
    if (!pages_on_demand(job, gpu_for(buffer->place, job))) {
        return true;
    }
    const bool copies = job->asked[AXIS_ADVISE] == ADVISE_READ_MOSTLY;
    return (!copies || advise(buffer, cudaMemAdviseUnsetReadMostly, buffer->place, error)) &&
           move(buffer, job, buffer->place, NULL, error) &&
           (!copies || advise(buffer, cudaMemAdviseSetReadMostly, buffer->place, error));
}

static void release(struct buffer *buffer) {
    (void)cudaFree(buffer->data);
}

static bool apply_advice(const struct buffer *buffer, const struct job *job, struct error *error) {
    switch (job->asked[AXIS_ADVISE]) {
    case ADVISE_ACCESSED_BY: /* takes no NUMA node */
        return advise(buffer, cudaMemAdviseSetAccessedBy,
                      is_gpu(job->on) ? job->on : (struct place){PLACE_CPU, 0}, error);
    case ADVISE_PREFERRED:
        return advise(buffer, cudaMemAdviseSetPreferredLocation, buffer->place, error);
    default:
        return true;
    }
}

static bool allocate(struct buffer *buffer, const struct job *job, struct error *error) {
    if (!use_device(gpu_for(buffer->place, job), error) ||
        !cuda_ok(cudaMallocManaged(&buffer->data, buffer->bytes, cudaMemAttachGlobal),
                 "allocating managed memory", error)) {
        return false;
    }
    buffer->gpu_data = buffer->data;
    if (!apply_advice(buffer, job, error)) {
        release(buffer);
        return false;
    }
    return true;
}

static bool fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                 const struct chase *chase, struct error *error) {
    return send_home(buffer, job, error) &&
           (is_gpu(buffer->place) ? fill_on_gpu(buffer->place.index, buffer, pattern, chase, error)
                                  : host_fill(buffer, job, pattern, chase, error));
}

static bool compare(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error) {
    return send_home(buffer, job, error) &&
           (is_gpu(buffer->place)
                ? compare_on_gpu(buffer->place.index, buffer, pattern, comparison, error)
                : host_compare(buffer, job, pattern, comparison, error));
}

/* The policy of the mapping itself: one that numactl gives the whole process does not show here. */
static bool has_numa_policy(const struct buffer *buffer) {
    int policy = MPOL_DEFAULT;
    (void)syscall(SYS_get_mempolicy, &policy, NULL, 0, buffer->data, MPOL_F_ADDR);
    return policy != MPOL_DEFAULT;
}

/* The driver treats ordinary pages that a kernel touches like managed ones, and the row would give
 * the rate of the GPU's own memory. Under HMM it heeds a preferred location. The access counters of
 * a coherent GPU heed only a NUMA policy on the mapping. */
bool hold_on_host(const struct task *task, struct error *error) {
    const struct job *job = task->job;
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    const struct place host = {PLACE_CPU, 0};
    FOR_EACH_BUFFER(job, array, segment) {
        const struct buffer *buffer = task->array[array][segment];
        if (buffer->kind != &host_memory || gpu->shares_host_memory) {
            continue;
        }
        const bool held = gpu->coherent
                              ? has_numa_policy(buffer)
                              : advise(buffer, cudaMemAdviseSetPreferredLocation, host, error) &&
                                    advise(buffer, cudaMemAdviseSetAccessedBy, job->on, error);
        if (!held) {
            return UNAVAILABLE(
                error,
                "the pages cannot be held on the host, and gpu%d's driver would move "
                "them to its own memory; try --backend pinned",
                job->on.index);
        }
    }
    return true;
}

const struct memory_kind managed_memory = {
    .allocate = allocate,
    .release = release,
    .fill = fill,
    .compare = compare,
    .supports = supports,
    .send_home = send_home,
    .fetch = fetch,
};
