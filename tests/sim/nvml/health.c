/* Clocks, heat, power, ECC and who uses the GPU. */
#include "session.h"

#include <stdio.h>

enum { SM_MHZ = 1500, THROTTLED_SM_MHZ = 900, IDLE_SM_MHZ = 200 };
enum { MEMORY_MHZ = 1000, IDLE_MEMORY_MHZ = 400 };

static unsigned current_mhz(nvml_handle device, int clock) {
    if (clock == NVML_CLOCK_MEMORY) {
        return is_loaded(device) ? MEMORY_MHZ : IDLE_MEMORY_MHZ;
    }
    if (is_loaded(device) && device_is(device, TELEMETRY_THROTTLED)) {
        return THROTTLED_SM_MHZ;
    }
    if (device->locked_mhz != 0) {
        return device->locked_mhz;
    }
    return is_loaded(device) ? SM_MHZ : IDLE_SM_MHZ;
}

int nvmlDeviceGetClockInfo(nvml_handle device, int clock, unsigned *mhz) {
    return ANSWER(device, mhz, current_mhz(device, clock));
}

int nvmlDeviceGetMaxClockInfo(nvml_handle device, int clock, unsigned *mhz) {
    return ANSWER(device, mhz, clock == NVML_CLOCK_MEMORY ? MEMORY_MHZ : SM_MHZ);
}

/* 0 MHz resets. The log is appended to, so that it survives any end of the process. */
static int change_clocks(nvml_handle device, unsigned mhz) {
    if (device_status(device) != NVML_SUCCESS) {
        return device_status(device);
    }
    if (device_is(device, TELEMETRY_NO_PERMISSION)) {
        return NVML_NO_PERMISSION;
    }
    device->locked_mhz = mhz;
    if (sim_settings()->clock_log_path == NULL) {
        return NVML_SUCCESS;
    }
    FILE *log = fopen(sim_settings()->clock_log_path, "a");
    if (log == NULL) {
        perror("sim: bad setting SIM_CLOCK_LOG");
        return NVML_UNKNOWN;
    }
    if (mhz != 0) {
        (void)fprintf(log, "lock %d %u\n", device->gpu, mhz);
    } else {
        (void)fprintf(log, "reset %d\n", device->gpu);
    }
    return fclose(log) == 0 ? NVML_SUCCESS : NVML_UNKNOWN;
}

int nvmlDeviceSetGpuLockedClocks(nvml_handle device, unsigned least_mhz, unsigned most_mhz) {
    return most_mhz == 0 || least_mhz > most_mhz ? NVML_INVALID_ARGUMENT
                                                 : change_clocks(device, most_mhz);
}

int nvmlDeviceResetGpuLockedClocks(nvml_handle device) {
    return change_clocks(device, 0);
}

static unsigned clock_reasons(nvml_handle device) {
    if (!is_loaded(device)) {
        return NVML_REASON_IDLE;
    }
    if (device_is(device, TELEMETRY_THROTTLED)) {
        return NVML_REASON_POWER_CAP | NVML_REASON_HARDWARE_THERMAL;
    }
    return device_is(device, TELEMETRY_POWER_CAPPED) ? NVML_REASON_POWER_CAP : 0;
}

int nvmlDeviceGetCurrentClocksEventReasons(nvml_handle device, unsigned long long *reasons) {
    return ANSWER(device, reasons, clock_reasons(device));
}

int nvmlDeviceGetCurrentClocksThrottleReasons(nvml_handle device, unsigned long long *reasons) {
    return ANSWER(device, reasons, clock_reasons(device));
}

int nvmlDeviceGetTemperature(nvml_handle device, int sensor, unsigned *celsius) {
    if (sensor != 0) {
        return NVML_INVALID_ARGUMENT;
    }
    /* Each GPU has its own, so a test can tell which one was asked. */
    return ANSWER(device, celsius,
                  (device_is(device, TELEMETRY_THROTTLED) ? 90U : 40U) + (unsigned)device->gpu);
}

int nvmlDeviceGetPowerUsage(nvml_handle device, unsigned *milliwatts) {
    return ANSWER(device, milliwatts, is_loaded(device) ? 250000 : 50000);
}

int nvmlDeviceGetEccMode(nvml_handle device, unsigned *current, unsigned *pending) {
    return ANSWER(device, current, *pending = 1);
}

int nvmlDeviceGetTotalEccErrors(nvml_handle device, int type, int counter,
                                unsigned long long *errors) {
    if (type < 0 || type > 1 || counter < 0 || counter > 1) {
        return NVML_INVALID_ARGUMENT;
    }
    const unsigned when_failing = type == 0 ? 5 : 2; /* corrected, uncorrected */
    return ANSWER(device, errors, device_is(device, TELEMETRY_ECC_ERRORS) ? when_failing : 0);
}

int nvmlDeviceGetMigMode(nvml_handle device, unsigned *current, unsigned *pending) {
    return ANSWER(device, current,
                  *pending = sim_has(FEATURE_MIG) || device_is(device, TELEMETRY_MIG_MODE));
}

/* Only counts: it never lists the processes. */
int nvmlDeviceGetComputeRunningProcesses_v3(nvml_handle device, unsigned *count, void *processes) {
    (void)processes;
    const int status = ANSWER(device, count,
                              (unsigned)(device_activity(device) != ACTIVITY_NONE) +
                                  device_is(device, TELEMETRY_OTHER_PROCESS));
    return status == NVML_SUCCESS && *count > 0 ? NVML_INSUFFICIENT_SIZE : status;
}
