/* Whether a GPU works for a process that is not one of our ranks. */
#include "machine/gpu/queries.h"

#include <unistd.h>

enum { MOST_LISTED = 256 };

/* A CUDA context takes more than this, and the driver's own tables less. */
static const double context_bytes = 200e6;

struct processes {
    nvml_process at[MOST_LISTED];
    unsigned count;
};

/* Empty if the driver does not say. */
#define LIST(query, device, list) \
    ((list)->count = MOST_LISTED, \
     (list)->count *= NVML_CALL(query, device, &(list)->count, (list)->at) == NVML_OK)

static int count_listed(const struct processes *list, const int *pids, int count) {
    int listed = 0;
    for (const nvml_process *process = list->at; process < list->at + list->count; process++) {
        for (int i = 0; i < count; i++) {
            listed += (int)process->pid == pids[i];
        }
    }
    return listed;
}

static double bytes_held(const struct processes *list) {
    double bytes = 0;
    for (const nvml_process *process = list->at; process < list->at + list->count; process++) {
        bytes += (double)process->used_bytes;
    }
    return bytes;
}

/* Newer drivers list only the processes of the caller's container, but count everyone's memory. */
static bool has_unlisted_memory(nvml_device device, const struct processes *computing) {
    struct processes drawing;
    LIST(nvmlDeviceGetGraphicsRunningProcesses_v3, device, &drawing);
    nvml_memory memory = {.version = NVML_MEMORY_VERSION};
    return computing->count > 0 &&
           NVML_CALL(nvmlDeviceGetMemoryInfo_v2, device, &memory) == NVML_OK &&
           (double)memory.used - bytes_held(computing) - bytes_held(&drawing) > context_bytes;
}

bool has_other_process(const struct machine *machine, const struct gpu *gpu,
                       bool in_device_memory) {
    /* The PCI address of a MIG slice would give the whole card, which only root may ask. */
    nvml_device device = NULL;
    if (NVML_CALL(nvmlDeviceGetHandleByUUID, gpu->uuid, &device) != NVML_OK) {
        return false;
    }
    struct processes list;
    if (gpu->under_mps) {
        LIST(nvmlDeviceGetMPSComputeRunningProcesses_v3, device, &list);
    } else {
        LIST(nvmlDeviceGetComputeRunningProcesses_v3, device, &list);
    }
    /* In a container, older drivers give the host's ids, which this process cannot know. Then any
     * rank that sees the GPU may be in the list. */
    const bool knows_ids = count_listed(&list, &(int){getpid()}, 1) > 0;
    const int ours =
        knows_ids ? count_listed(&list, machine->rank_pids, machine->local_ranks) : gpu->seen_by;
    /* Managed pages, and the host's own use of a coherent GPU's memory, are charged to no process.
     */
    const bool all_memory_is_charged = in_device_memory && gpu->seen_by == 1 && !gpu->is_slice &&
                                       !gpu->coherent && !gpu->confidential;
    return (int)list.count > ours || (all_memory_is_charged && has_unlisted_memory(device, &list));
}
