/* Clocks, heat, power, the memory's errors and what the driver wants done about them. */
#include "session.h"

#include <stdio.h>

enum { SM_MHZ = 1500, THROTTLED_SM_MHZ = 900, LOW_SM_MHZ = 345, IDLE_SM_MHZ = 200 };
enum { MEMORY_MHZ = 1000, IDLE_MEMORY_MHZ = 400 };

static unsigned current_mhz(nvml_handle device, int clock) {
    if (clock == NVML_CLOCK_MEMORY) {
        return is_loaded(device) ? MEMORY_MHZ : IDLE_MEMORY_MHZ;
    }
    if (is_loaded(device) && device_is(device, TELEMETRY_LOW_CLOCK)) {
        return LOW_SM_MHZ;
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
    return (device_is(device, TELEMETRY_POWER_CAPPED) ? NVML_REASON_POWER_CAP : 0) |
           (device_is(device, TELEMETRY_THERMAL) ? NVML_REASON_SOFTWARE_THERMAL : 0) |
           (device_is(device, TELEMETRY_CLOCKS_LOCKED) ? NVML_REASON_CLOCK_SETTING : 0);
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

/* The last second's average, which a short load hardly raises. */
int nvmlDeviceGetPowerUsage(nvml_handle device, unsigned *milliwatts) {
    return ANSWER(device, milliwatts, is_loaded(device) ? 100000 : 50000);
}

int nvmlDeviceGetEnforcedPowerLimit(nvml_handle device, unsigned *milliwatts) {
    return ANSWER(device, milliwatts,
                  device_is(device, TELEMETRY_POWER_CAPPED | TELEMETRY_LOW_LIMIT) ? 250000
                                                                                  : 700000);
}

int nvmlDeviceGetPowerManagementDefaultLimit(nvml_handle device, unsigned *milliwatts) {
    return ANSWER(device, milliwatts, 700000);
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

int nvmlDeviceGetVirtualizationMode(nvml_handle device, unsigned *mode) {
    return ANSWER(device, mode,
                  device_is(device, TELEMETRY_VGPU) ? 2
                                                    : device_is(device, TELEMETRY_PASSED_THROUGH));
}

/* Rows that were remapped long ago are no fault. */
int nvmlDeviceGetRemappedRows(nvml_handle device, unsigned *corrected, unsigned *uncorrected,
                              unsigned *pending, unsigned *failed) {
    return ANSWER(device, failed,
                  (*corrected = *uncorrected = 1,
                   *pending = device_is(device, TELEMETRY_REMAP_PENDING),
                   device_is(device, TELEMETRY_REMAP_FAILED)));
}

int nvmlDeviceGetRetiredPagesPendingStatus(nvml_handle device, unsigned *pending) {
    return ANSWER(device, pending, device_is(device, TELEMETRY_RETIREMENT_PENDING));
}

static int read_field(nvml_handle device, unsigned id, unsigned scope, unsigned *value) {
    switch (id) {
    case NVML_FIELD_NVLINK_STATE:
        return read_nvlink_state(device, scope, value);
    case NVML_FIELD_POWER:
        return sim_settings()->driver_version < 12020
                   ? NVML_NOT_SUPPORTED
                   : ANSWER(device, value, is_loaded(device) ? 250000 : 50000);
    case NVML_FIELD_RECOVERY_ACTION:
        return ANSWER(device, value,
                      device_is(device, TELEMETRY_IMEX_RECOVERY) ? 5
                      : device_is(device, TELEMETRY_NEEDS_REBOOT)
                          ? 2
                          : device_is(device, TELEMETRY_NEEDS_RESET));
    default:
        return NVML_NOT_SUPPORTED;
    }
}

/* Each field has a status of its own, and the bytes beyond its value are undefined. */
int nvmlDeviceGetFieldValues(nvml_handle device, int count, struct nvml_field *fields) {
    for (struct nvml_field *field = fields; field < fields + count; field++) {
        field->type = 1;
        field->value.wide = ~0ULL;
        field->status = read_field(device, field->id, field->scope, &field->value.narrow);
    }
    return NVML_SUCCESS;
}
