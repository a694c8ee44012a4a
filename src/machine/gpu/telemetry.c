/* What NVML says of a GPU under load. */
#include "base/numbers.h"
#include "machine/gpu/queries.h"

/* An H200 renews its instant power every 0.1 s, as the mean of a few hundredths of a second. */
static const double power_window_seconds = 0.04, power_period_seconds = 0.1;

static const struct {
    unsigned long long bit;
    const char *name;
    finding_set finding; /* none for what someone chose */
    const char *words;
} reasons[] = {
    {NVML_CLOCK_SETTING, "clock-setting", 0, NULL},
    {NVML_POWER_CAP, "power-cap", FOUND(POWER_CAP), "its power cap"},
    {NVML_HARDWARE_SLOWDOWN, "hardware-slowdown", FOUND(SLOWDOWN), "a hardware slowdown"},
    {NVML_SYNC_BOOST, "sync-boost", 0, NULL},
    {NVML_THERMAL, "thermal", FOUND(THERMAL), "its temperature"},
    {NVML_HARDWARE_THERMAL, "hardware-thermal", FOUND(SLOWDOWN), "overheating"},
    {NVML_POWER_BRAKE, "power-brake", FOUND(SLOWDOWN), "the power supply's brake"},
};

/* The enforced limit also allows for the BMC's. */
struct power_limits {
    double enforced, usual;
};

static struct phrase limits_text(struct power_limits watts) {
    struct phrase limits = {""};
    if (watts.enforced == watts.usual) {
        SET_TEXT(limits.text, " (the default, %.0f W)", watts.usual);
    } else if (!isnan(watts.enforced + watts.usual)) {
        SET_TEXT(limits.text, " (%.0f W; the default is %.0f W)", watts.enforced, watts.usual);
    }
    return limits;
}

static void report_throttling(unsigned long long active, struct power_limits watts,
                              struct telemetry *telemetry) {
    finding_set found = 0;
    char causes[200] = "";
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        if ((active & reasons[i].bit) == 0) {
            continue;
        }
        JOIN(telemetry->throttle_reasons, "+", "%s", reasons[i].name);
        found |= reasons[i].finding;
        if (reasons[i].finding != 0) {
            JOIN(causes, " and ", "%s%s", reasons[i].words,
                 reasons[i].bit == NVML_POWER_CAP ? limits_text(watts).text : "");
        }
    }
    if (telemetry->throttle_reasons[0] == '\0') {
        SET_TEXT(telemetry->throttle_reasons, "none");
    }
    if (found != 0) {
        REPORT(telemetry, found | FOUND(THROTTLED), "is held down by %s", causes);
    }
}

/* The reasons were read after the clock, so they say "idle" if the load had ended by then. Copies
 * need no cores, and a GPU can doze off while the host checks arrays of its own. */
static void report_clocks(nvml_device device, unsigned long long active, bool in_device_memory,
                          struct telemetry *telemetry) {
    const struct power_limits watts = {
        NVML_NUMBER(nvmlDeviceGetEnforcedPowerLimit, device) / 1000,
        NVML_NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, device) / 1000};
    const double highest = NVML_NUMBER(nvmlDeviceGetMaxClockInfo, device, NVML_SM_CLOCK);
    const bool unexplained = telemetry->sm_mhz < highest / 3 && in_device_memory &&
                             !we_lock_clocks() &&
                             (active & (NVML_IDLE | NVML_CLOCK_SETTING | NVML_POWER_CAP)) == 0;
    /* The bit for a cap is set later than the clock falls: an H200 that was capped at 200 W ran at
     * 345 MHz with no reason given. */
    if (unexplained && watts.enforced < watts.usual) {
        active |= NVML_POWER_CAP;
    } else if (unexplained) {
        REPORT(telemetry, FOUND(LOW_CLOCK), "runs at %.0f of %.0f MHz under load",
               telemetry->sm_mhz, highest);
    }
    report_throttling(active, watts, telemetry);
}

/* From Ampere on, GetPowerUsage is the last second's average, and most cases are shorter. */
static double instant_watts(nvml_device device) {
    return nvml_field(device, NVML_INSTANT_POWER, 0) / 1000;
}

bool gpu_power_is_current(const struct gpu *gpu, double loaded_since) {
    return now_seconds() - loaded_since > power_window_seconds + power_period_seconds ||
           isnan(instant_watts(nvml_find(gpu->pci_address)));
}

static void report_ecc(nvml_device device, struct telemetry *telemetry) {
    unsigned mode = 0;
    if (NVML_CALL(nvmlDeviceGetEccMode, device, &mode, &(unsigned){0}) == NVML_OK) {
        SET_TEXT(telemetry->ecc, "%s", mode == NVML_ENABLED ? "on" : "off");
    }
    unsigned long long errors = 0;
    if (NVML_CALL(nvmlDeviceGetTotalEccErrors, device, NVML_UNCORRECTED, NVML_SINCE_DRIVER_LOAD,
                  &errors) == NVML_OK) {
        telemetry->ecc_errors = (double)errors;
    }
    if (errors > 0) {
        REPORT(telemetry, FOUND(ECC_ERRORS), "has %s",
               count_text(errors, "uncorrected ECC error").text);
    }
}

/* What changes when the load ends is read first. */
static void read_device(const struct machine *machine, const struct gpu *gpu, nvml_device device,
                        bool in_device_memory, struct telemetry *telemetry) {
    telemetry->sm_mhz = NVML_NUMBER(nvmlDeviceGetClockInfo, device, NVML_SM_CLOCK);
    telemetry->memory_mhz = NVML_NUMBER(nvmlDeviceGetClockInfo, device, NVML_MEMORY_CLOCK);
    unsigned long long active = 0;
    const bool has_reasons =
        NVML_CALL(nvmlDeviceGetCurrentClocksEventReasons, device, &active) == NVML_OK ||
        NVML_CALL(nvmlDeviceGetCurrentClocksThrottleReasons, device, &active) == NVML_OK;
    report_host_link(gpu, device, telemetry);
    telemetry->power_w = instant_watts(device);
    if (isnan(telemetry->power_w)) { /* an older driver */
        telemetry->power_w = NVML_NUMBER(nvmlDeviceGetPowerUsage, device) / 1000;
    }
    telemetry->temperature_c = NVML_NUMBER(nvmlDeviceGetTemperature, device, NVML_DIE_SENSOR);
    report_ecc(device, telemetry);
    if (has_reasons) {
        report_clocks(device, active, in_device_memory, telemetry);
    }
    if (has_other_process(machine, gpu, in_device_memory)) {
        REPORT(telemetry, FOUND(OTHER_PROCESS), "is shared with another process");
    }
    if (is_mig_slice(gpu)) {
        REPORT(telemetry, 0, "is a MIG slice, so its telemetry is that of the whole card");
    }
}

void gpu_read_telemetry(const struct machine *machine, int gpu, bool in_device_memory,
                        struct telemetry *telemetry) {
    nvml_device device = nvml_find(machine->gpus[gpu].pci_address);
    telemetry->is_read = true;
    if (device != NULL) {
        read_device(machine, &machine->gpus[gpu], device, in_device_memory, telemetry);
    }
    report_faults(&machine->gpus[gpu], telemetry);
}
