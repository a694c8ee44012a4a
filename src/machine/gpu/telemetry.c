/* What NVML says of a GPU under load. */
#include "machine/gpu/queries.h"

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

/* The bit for a power cap is set at any limit. The enforced one also allows for the BMC's. */
static struct phrase power_limits(nvml_device device) {
    const double enforced = NVML_NUMBER(nvmlDeviceGetEnforcedPowerLimit, device) / 1000;
    const double usual = NVML_NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, device) / 1000;
    struct phrase limits = {""};
    if (enforced == usual) {
        SET_TEXT(limits.text, " (the default, %.0f W)", usual);
    } else if (!isnan(enforced + usual)) {
        SET_TEXT(limits.text, " (%.0f W; the default is %.0f W)", enforced, usual);
    }
    return limits;
}

static void report_throttling(nvml_device device, unsigned long long active,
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
                 reasons[i].bit == NVML_POWER_CAP ? power_limits(device).text : "");
        }
    }
    if (telemetry->throttle_reasons[0] == '\0') {
        SET_TEXT(telemetry->throttle_reasons, "none");
    }
    if (found != 0) {
        REPORT(telemetry, found | FOUND(THROTTLED), "is held down by %s", causes);
    }
}

/* The reasons were read after the clock, so they say "idle" if the load had ended by then. */
static void report_low_clock(nvml_device device, unsigned long long active,
                             struct telemetry *telemetry) {
    const double highest = NVML_NUMBER(nvmlDeviceGetMaxClockInfo, device, NVML_SM_CLOCK);
    if (telemetry->sm_mhz < highest / 3 && !we_lock_clocks() &&
        (active & (NVML_IDLE | NVML_CLOCK_SETTING | NVML_POWER_CAP)) == 0) {
        REPORT(telemetry, FOUND(LOW_CLOCK), "runs at %.0f of %.0f MHz under load",
               telemetry->sm_mhz, highest);
    }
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
    /* From Ampere on, GetPowerUsage is the last second's average, and most cases are shorter. */
    telemetry->power_w = nvml_field(device, NVML_INSTANT_POWER, 0) / 1000;
    telemetry->temperature_c = NVML_NUMBER(nvmlDeviceGetTemperature, device, NVML_DIE_SENSOR);
    report_ecc(device, telemetry);
    /* Copies need no cores, and a GPU can doze off while the host checks arrays of its own. */
    if (has_reasons && in_device_memory) {
        report_low_clock(device, active, telemetry);
    }
    if (has_reasons) {
        report_throttling(device, active, telemetry);
    }
    if (is_mig_slice(gpu)) {
        REPORT(telemetry, 0, "is a MIG slice, so its telemetry is that of the whole card");
    } else if (has_other_process(machine, gpu, in_device_memory)) {
        REPORT(telemetry, FOUND(OTHER_PROCESS), "is shared with another process");
    }
}

void gpu_read_telemetry(const struct machine *machine, int gpu, bool in_device_memory,
                        struct telemetry *telemetry) {
    nvml_device device = nvml_find(machine->gpus[gpu].pci_address);
    if (device != NULL) {
        read_device(machine, &machine->gpus[gpu], device, in_device_memory, telemetry);
    }
    report_faults(&machine->gpus[gpu], telemetry);
}
