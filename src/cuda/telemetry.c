/* What NVML says of a GPU under load. */
#include "cuda/devices.h"

static void read_throttling(nvml_device device, struct telemetry *telemetry) {
    static const struct {
        unsigned long long bit;
        const char *name, *harm; /* `harm` is NULL for what someone chose */
        finding_set finding;
    } reasons[] = {
        {NVML_CLOCK_SETTING, "clock-setting", NULL, 0},
        {NVML_POWER_CAP, "power-cap", "its power cap", FOUND(POWER_CAP)},
        {NVML_HARDWARE_SLOWDOWN, "hardware-slowdown", "a hardware slowdown", FOUND(SLOWDOWN)},
        {NVML_SYNC_BOOST, "sync-boost", NULL, 0},
        {NVML_THERMAL, "thermal", "its temperature", FOUND(SLOWDOWN)},
        {NVML_HARDWARE_THERMAL, "hardware-thermal", "overheating", FOUND(SLOWDOWN)},
        {NVML_POWER_BRAKE, "power-brake", "the power supply's brake", FOUND(SLOWDOWN)},
    };
    unsigned long long active = 0;
    if (NVML_CALL(nvmlDeviceGetCurrentClocksEventReasons, device, &active) != NVML_OK &&
        NVML_CALL(nvmlDeviceGetCurrentClocksThrottleReasons, device, &active) != NVML_OK) {
        return;
    }
    char harms[160] = "";
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        if ((active & reasons[i].bit) != 0) {
            JOIN(telemetry->throttle_reasons, "+", "%s", reasons[i].name);
            if (reasons[i].harm != NULL) {
                telemetry->findings |= reasons[i].finding | FOUND(THROTTLED);
                JOIN(harms, " and ", "%s", reasons[i].harm);
            }
        }
    }
    if (telemetry->throttle_reasons[0] == '\0') {
        SET_TEXT(telemetry->throttle_reasons, "none");
    }
    if (harms[0] != '\0') {
        JOIN(telemetry->remarks, "; ", "the GPU's clocks are held down by %s", harms);
    }
}

static void read_link(const struct gpu *gpu, nvml_device device, struct telemetry *telemetry) {
    const struct pcie_link now = current_link(device);
    const struct pcie_link best = best_link(gpu, device);
    telemetry->pcie_gen = now.generation;
    telemetry->pcie_width = now.width;
    if (now.generation < best.generation || now.width < best.width) {
        telemetry->findings |= now.width < best.width ? FOUND(NARROW_LINK) : FOUND(SLOW_LINK);
        JOIN(telemetry->remarks, "; ",
             "the link is narrowed to PCIe %.0f x%.0f from PCIe %.0f x%.0f", now.generation,
             now.width, best.generation, best.width);
    }
}

static void read_ecc(nvml_device device, struct telemetry *telemetry) {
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
        telemetry->findings |= FOUND(ECC_ERRORS);
        JOIN(telemetry->remarks, "; ", "the GPU's memory has had %s",
             count_text(errors, "uncorrected ECC error").text);
    }
}

/* By count, since process ids in a container are not the ones that NVML sees. */
static void read_processes(nvml_device device, int ours, struct telemetry *telemetry) {
    unsigned count = 0;
    if (NVML_CALL(nvmlDeviceGetComputeRunningProcesses_v3, device, &count, NULL) ==
            NVML_INSUFFICIENT_SIZE &&
        count > (unsigned)ours) {
        telemetry->findings |= FOUND(OTHER_PROCESS);
        JOIN(telemetry->remarks, "; ", "another process is using this GPU");
    }
}

void read_telemetry(const struct job *job, struct telemetry *telemetry) {
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    nvml_device device = nvml_find(gpu->pci_address);
    if (device == NULL) {
        return;
    }
    telemetry->sm_mhz = NVML_NUMBER(nvmlDeviceGetClockInfo, device, NVML_SM_CLOCK);
    telemetry->memory_mhz = NVML_NUMBER(nvmlDeviceGetClockInfo, device, NVML_MEMORY_CLOCK);
    read_throttling(device, telemetry);
    /* Where no data crosses PCIe, NVML's figures for it are placeholders. */
    if (!gpu->shares_host_memory && !is_coherent(job->on.index)) {
        read_link(gpu, device, telemetry);
    }
    telemetry->power_w = NVML_NUMBER(nvmlDeviceGetPowerUsage, device) / 1000;
    telemetry->temperature_c = NVML_NUMBER(nvmlDeviceGetTemperature, device, NVML_DIE_SENSOR);
    read_ecc(device, telemetry);
    if (is_mig_slice(gpu)) {
        JOIN(telemetry->remarks, "; ", "telemetry is that of the whole card");
    } else {
        read_processes(device, job->gpu_sharers, telemetry);
    }
}
