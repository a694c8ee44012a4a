/* Who uses a GPU. */
#include "session.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONTEXT_BYTES = 500 << 20, OTHER_PID = 1, MPS_SERVER_PID = 2, HOST_PID_OFFSET = 1 << 22 };
enum { MOST_PROCESSES = 64 };

/* The simulated runtime is not shared between processes, so a test names the others that have a
 * context: a file holds their ids. */
static unsigned list_pids(nvml_handle device, unsigned *pids) {
    unsigned count = 0;
    const char *path = sim_settings()->pids_path;
    FILE *file = path != NULL ? fopen(path, "re") : NULL;
    char word[16];
    while (file != NULL && count < MOST_PROCESSES - 2 && fscanf(file, "%15s", word) == 1) {
        pids[count] = (unsigned)strtoul(word, NULL, 10);
        count += pids[count] != (unsigned)getpid();
    }
    if (file != NULL) {
        (void)fclose(file);
    }
    if (device_activity(device) != ACTIVITY_NONE) {
        pids[count++] = (unsigned)getpid();
    }
    if (device_is(device, TELEMETRY_OTHER_PROCESS)) {
        pids[count++] = OTHER_PID;
    }
    return count;
}

static int list_processes(nvml_handle device, bool clients, unsigned *count,
                          struct nvml_process *processes) {
    if (device_status(device) != NVML_SUCCESS) {
        return device_status(device);
    }
    unsigned pids[MOST_PROCESSES] = {MPS_SERVER_PID};
    const unsigned room = *count;
    *count = clients == sim_has(FEATURE_MPS) ? list_pids(device, pids) : !clients;
    for (unsigned i = 0; i < *count && *count <= room; i++) {
        const unsigned offset = device_is(device, TELEMETRY_FOREIGN_PIDS) ? HOST_PID_OFFSET : 0;
        processes[i] = (struct nvml_process){.pid = pids[i] + offset, .used_bytes = CONTEXT_BYTES};
    }
    return *count <= room ? NVML_SUCCESS : NVML_INSUFFICIENT_SIZE;
}

int nvmlDeviceGetComputeRunningProcesses_v3(nvml_handle device, unsigned *count,
                                            struct nvml_process *processes) {
    return list_processes(device, false, count, processes);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v3(nvml_handle device, unsigned *count,
                                               struct nvml_process *processes) {
    return list_processes(device, true, count, processes);
}

int nvmlDeviceGetMemoryInfo_v2(nvml_handle device, struct nvml_memory *memory) {
    if (memory->version != (sizeof *memory | 2U << 24)) {
        return NVML_INVALID_ARGUMENT;
    }
    unsigned pids[MOST_PROCESSES];
    return ANSWER(device, &memory->used,
                  (unsigned long long)CONTEXT_BYTES *
                      (list_pids(device, pids) + sim_has(FEATURE_MPS) +
                       device_is(device, TELEMETRY_OTHER_CONTAINER)));
}
