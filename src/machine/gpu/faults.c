/* The states in which the driver itself calls a GPU broken. DCGM fails a GPU on the same. */
#include "machine/gpu/queries.h"

/* By NVML's number. Newer drivers have more than its header names. Recovering an IMEX domain is a
 * matter for the fabric between nodes, and no fault of this GPU. */
static const char *recovery_words(double action) {
    static const char *const words[] = {NULL,
                                        "needs a reset",
                                        "needs a reboot of its node",
                                        "needs its peer traffic drained",
                                        "needs to be drained and reset",
                                        NULL,
                                        "needs a reset of its bus",
                                        "needs a reboot of its node"};
    return action >= COUNT_OF(words) ? "needs recovery" : action >= 0 ? words[(int)action] : NULL;
}

void report_faults(const struct gpu *gpu, struct telemetry *telemetry) {
    nvml_device device = NULL;
    unsigned status = NVML_CALL(nvmlDeviceGetHandleByPciBusId_v2, gpu->pci_address, &device);
    unsigned pending = 0;
    unsigned failed = 0;
    if (status == NVML_OK) {
        status = NVML_CALL(nvmlDeviceGetTemperature, device, NVML_DIE_SENSOR, &(unsigned){0});
    }
    /* Ampere and later remap rows of memory, and earlier GPUs retire pages. */
    const bool remaps = status != NVML_GPU_LOST && device != NULL &&
                        NVML_CALL(nvmlDeviceGetRemappedRows, device, &(unsigned){0}, &(unsigned){0},
                                  &pending, &failed) == NVML_OK;
    const char *recovery = recovery_words(
        status == NVML_RESET_REQUIRED ? NVML_RESET : nvml_field(device, NVML_RECOVERY_ACTION, 0));
    const struct {
        bool holds;
        finding_set finding;
        const char *words;
    } states[] = {
        {status == NVML_GPU_LOST, FOUND(GPU_LOST), "has lost contact with its driver"},
        {remaps && failed, FOUND(ROW_REMAP), "has failed to remap a row of its memory"},
        {remaps && pending && !failed, FOUND(ROW_REMAP), "has a row remap pending"},
        {NVML_NUMBER(nvmlDeviceGetRetiredPagesPendingStatus, device) == NVML_ENABLED,
         FOUND(PAGE_RETIREMENT), "has a page retirement pending"},
        {recovery != NULL, FOUND(NEEDS_RESET), recovery},
    };
    for (int i = 0; i < COUNT_OF(states); i++) {
        if (states[i].holds && (gpu->findings & states[i].finding) == 0) {
            REPORT(telemetry, states[i].finding, "%s", states[i].words);
        }
    }
}
