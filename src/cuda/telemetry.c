#include "cuda/telemetry.h"

#include "cuda/nvml.h"

#include <math.h>
#include <string.h>

static void read_throttling(nvml_device device, struct telemetry *telemetry) {
    static const struct {
        unsigned long long bit;
        const char *name, *harm; /* `harm` is NULL for what someone chose */
    } reasons[] = {
        {0x2, "clock-setting", NULL},
        {0x4, "power-cap", "its power cap"},
        {0x8, "hardware-slowdown", "a hardware slowdown"},
        {0x10, "sync-boost", NULL},
        {0x20, "thermal", "its temperature"},
        {0x40, "hardware-thermal", "overheating"},
        {0x80, "power-brake", "the power supply's brake"},
    };
    unsigned long long active = 0;
    if (NVML_CALL("nvmlDeviceGetCurrentClocksEventReasons", (nvml_device, unsigned long long *),
                  device, &active) != NVML_OK &&
        NVML_CALL("nvmlDeviceGetCurrentClocksThrottleReasons", (nvml_device, unsigned long long *),
                  device, &active) != NVML_OK) {
        return;
    }
    char harms[160] = "";
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        if ((active & reasons[i].bit) != 0) {
            JOIN(telemetry->throttle_reasons, "+", "%s", reasons[i].name);
            if (reasons[i].harm != NULL) {
                JOIN(harms, " and ", "%s", reasons[i].harm);
            }
        }
    }
    if (telemetry->throttle_reasons[0] == '\0') {
        SET_TEXT(telemetry->throttle_reasons, "none");
    }
    telemetry->throttled = harms[0] != '\0';
    if (telemetry->throttled) {
        JOIN(telemetry->findings, "; ", "the GPU's clocks are held down by %s", harms);
    }
}

static void read_link(nvml_device device, struct telemetry *telemetry) {
    telemetry->pcie_gen = nvml_number(device, "nvmlDeviceGetCurrPcieLinkGeneration");
    telemetry->pcie_width = nvml_number(device, "nvmlDeviceGetCurrPcieLinkWidth");
    const double generation = nvml_number(device, "nvmlDeviceGetMaxPcieLinkGeneration");
    const double width = nvml_number(device, "nvmlDeviceGetMaxPcieLinkWidth");
    if (telemetry->pcie_gen < generation || telemetry->pcie_width < width) {
        JOIN(telemetry->findings, "; ",
             "the link is narrowed to PCIe %.0f x%.0f from PCIe %.0f x%.0f", telemetry->pcie_gen,
             telemetry->pcie_width, generation, width);
    }
}

static void read_ecc(nvml_device device, struct telemetry *telemetry) {
    enum { UNCORRECTED = 1, SINCE_DRIVER_LOAD = 0 };
    unsigned mode = 0;
    unsigned pending = 0;
    if (NVML_CALL("nvmlDeviceGetEccMode", (nvml_device, unsigned *, unsigned *), device, &mode,
                  &pending) == NVML_OK) {
        SET_TEXT(telemetry->ecc, "%s", mode != 0 ? "on" : "off");
    }
    unsigned long long errors = 0;
    if (NVML_CALL("nvmlDeviceGetTotalEccErrors",
                  (nvml_device, unsigned, unsigned, unsigned long long *), device, UNCORRECTED,
                  SINCE_DRIVER_LOAD, &errors) == NVML_OK) {
        telemetry->ecc_errors = (double)errors;
    }
    if (errors > 0) {
        JOIN(telemetry->findings, "; ", "the GPU's memory has had %s",
             count_text(errors, "uncorrected ECC error").text);
    }
}

/* By count, since process ids in a container are not the ones that NVML sees. */
static void read_processes(nvml_device device, int ours, struct telemetry *telemetry) {
    unsigned count = 0;
    if (NVML_CALL("nvmlDeviceGetComputeRunningProcesses_v3", (nvml_device, unsigned *, void *),
                  device, &count, NULL) == NVML_INSUFFICIENT_SIZE &&
        count > (unsigned)ours) {
        JOIN(telemetry->findings, "; ", "another process is using this GPU");
    }
}

void read_telemetry(const struct job *job, struct telemetry *telemetry) {
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    nvml_device device = nvml_find(gpu->pci_address);
    if (device == NULL) {
        return;
    }
    telemetry->sm_mhz = nvml_number_of(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM);
    telemetry->memory_mhz = nvml_number_of(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEMORY);
    read_throttling(device, telemetry);
    read_link(device, telemetry);
    telemetry->power_w = nvml_number(device, "nvmlDeviceGetPowerUsage") / 1000;
    telemetry->temperature_c = nvml_number_of(device, "nvmlDeviceGetTemperature", 0);
    read_ecc(device, telemetry);
    if (strncmp(gpu->uuid, "MIG", 3) == 0) {
        JOIN(telemetry->findings, "; ", "telemetry is that of the whole card");
    } else {
        read_processes(device, job->gpu_sharers, telemetry);
    }
}
