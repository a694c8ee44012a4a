#include "session.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct nvml_device devices[MAX_GPUS];
static atomic_int sessions;

bool device_is(nvml_handle device, enum telemetry condition) {
    return sim_nvml_has(device->gpu, condition);
}

int device_status(nvml_handle device) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    if ((uintptr_t)device - (uintptr_t)devices >= sizeof devices) {
        return NVML_INVALID_ARGUMENT;
    }
    if (device_is(device, TELEMETRY_LOST | TELEMETRY_RESET_REQUIRED)) {
        return device_is(device, TELEMETRY_LOST) ? NVML_GPU_IS_LOST : NVML_RESET_REQUIRED;
    }
    return device_is(device, TELEMETRY_UNSUPPORTED) ? NVML_NOT_SUPPORTED : NVML_SUCCESS;
}

enum activity device_activity(nvml_handle device) {
    return sim_activity != NULL ? sim_activity(device->gpu) : ACTIVITY_NONE;
}

static bool any_is(enum telemetry condition) {
    bool any = false;
    for (int gpu = 0; gpu < MAX_GPUS; gpu++) {
        any |= sim_nvml_has(gpu, condition);
    }
    return any;
}

int nvmlInit_v2(void) {
    if (any_is(TELEMETRY_ABSENT) || sim_settings()->start == START_NO_DRIVER) {
        return NVML_DRIVER_NOT_LOADED;
    }
    sessions++;
    return NVML_SUCCESS;
}

int nvmlShutdown(void) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    sessions--;
    return NVML_SUCCESS;
}

const char *nvmlErrorString(int status) {
    static const char *const texts[] = {
        [NVML_SUCCESS] = "success",
        [NVML_UNINITIALIZED] = "not initialized",
        [NVML_INVALID_ARGUMENT] = "invalid argument",
        [NVML_NOT_SUPPORTED] = "not supported",
        [NVML_NO_PERMISSION] = "no permission",
        [NVML_NOT_FOUND] = "not found",
        [NVML_INSUFFICIENT_SIZE] = "buffer too small",
        [NVML_DRIVER_NOT_LOADED] = "driver not loaded",
    };
    const bool known = status >= 0 && status <= NVML_DRIVER_NOT_LOADED && texts[status] != NULL;
    return known ? texts[status] : "unknown error";
}

int nvmlSystemGetDriverVersion(char *version, unsigned length) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    if (any_is(TELEMETRY_UNSUPPORTED)) {
        return NVML_NOT_SUPPORTED;
    }
    return (unsigned)snprintf(version, length, "999.99.99") < length ? NVML_SUCCESS
                                                                     : NVML_INSUFFICIENT_SIZE;
}

int nvmlSystemGetConfComputeSettings(struct nvml_confidentiality *settings) {
    if (settings->version != (sizeof *settings | 1U << 24)) {
        return NVML_INVALID_ARGUMENT;
    }
    settings->enabled = any_is(TELEMETRY_CONFIDENTIAL);
    return sessions == 0 ? NVML_UNINITIALIZED : NVML_SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count) {
    *count = (unsigned)sim_settings()->gpus;
    return sessions == 0 ? NVML_UNINITIALIZED : NVML_SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_handle *device) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    if (index >= (unsigned)sim_settings()->gpus) {
        return NVML_INVALID_ARGUMENT;
    }
    if ((int)index == sim_settings()->lost_gpu || sim_nvml_has((int)index, TELEMETRY_LOST)) {
        return NVML_GPU_IS_LOST;
    }
    devices[index].gpu = (int)index;
    *device = &devices[index];
    return NVML_SUCCESS;
}

/* Each byte of a UUID is 0xe0 plus the GPU's number. A MIG slice gets its card's handle. */
int nvmlDeviceGetHandleByUUID(const char *uuid, nvml_handle *device) {
    return nvmlDeviceGetHandleByIndex_v2(strtoul(uuid + strlen("GPU-"), NULL, 16) & 0xf, device);
}

int nvmlDeviceGetName(nvml_handle device, char *name, unsigned length) {
    if (device_status(device) != NVML_SUCCESS) {
        return device_status(device);
    }
    const char *model = device_is(device, TELEMETRY_OTHER_MODEL) ? "Other GPU" : "Simulated GPU";
    return (unsigned)snprintf(name, length, "%s", model) < length ? NVML_SUCCESS
                                                                  : NVML_INSUFFICIENT_SIZE;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *address, nvml_handle *device) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    static const char separators[] = "::.";
    unsigned long fields[3]; /* domain, bus, device */
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        fields[i] = strtoul(address, &end, 16);
        if (end == address || *end != separators[i]) {
            return NVML_INVALID_ARGUMENT;
        }
        address = end + 1;
    }
    const unsigned long gpu = fields[1] - FIRST_PCI_BUS;
    if (fields[0] != 0 || gpu >= (unsigned long)sim_settings()->gpus || fields[2] != 0) {
        return NVML_NOT_FOUND;
    }
    return nvmlDeviceGetHandleByIndex_v2((unsigned)gpu, device);
}
