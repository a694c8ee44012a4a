#include "session.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static struct nvml_device devices[MAX_GPUS];
static atomic_int sessions;

bool device_is(nvml_handle device, enum telemetry condition) {
    const struct sim_settings *settings = sim_settings();
    return (settings->telemetry & condition) != 0 &&
           (settings->telemetry_gpu == NO_GPU || settings->telemetry_gpu == device->gpu);
}

int device_status(nvml_handle device) {
    if (sessions == 0) {
        return NVML_UNINITIALIZED;
    }
    if ((uintptr_t)device - (uintptr_t)devices >= sizeof devices) {
        return NVML_INVALID_ARGUMENT;
    }
    return device_is(device, TELEMETRY_UNSUPPORTED) ? NVML_NOT_SUPPORTED : NVML_SUCCESS;
}

enum activity device_activity(nvml_handle device) {
    return sim_activity != NULL ? sim_activity(device->gpu) : ACTIVITY_NONE;
}

int nvmlInit_v2(void) {
    const struct sim_settings *settings = sim_settings();
    if ((settings->telemetry & TELEMETRY_ABSENT) != 0 || settings->start == START_NO_DRIVER) {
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
    if ((sim_settings()->telemetry & TELEMETRY_UNSUPPORTED) != 0) {
        return NVML_NOT_SUPPORTED;
    }
    return (unsigned)snprintf(version, length, "999.99.99") < length ? NVML_SUCCESS
                                                                     : NVML_INSUFFICIENT_SIZE;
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
    if ((int)index == sim_settings()->lost_gpu) {
        return NVML_GPU_IS_LOST;
    }
    devices[index].gpu = (int)index;
    *device = &devices[index];
    return NVML_SUCCESS;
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
