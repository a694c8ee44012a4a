/* Finds the GPUs, and describes each from what the CUDA runtime and NVML say. */
#include "machine/gpu/properties.h"

#include "machine/gpu/queries.h"

#include <stdlib.h>

enum { MPS_ENABLED = 133 }; /* cudaDevAttrMpsEnabled, which older toolkits do not name */

static struct cudaDeviceProp all_properties[MAX_GPUS];

const struct cudaDeviceProp *gpu_properties(int index) {
    return &all_properties[index];
}

/* 0 without a driver. */
static int driver_version(void) {
    int version = 0;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

bool has_cuda(int version) {
    return CUDART_VERSION >= version && driver_version() >= version;
}

static struct phrase version_text(int version) {
    struct phrase phrase;
    SET_TEXT(phrase.text, "%d.%d", version / 1000, version % 1000 / 10);
    return phrase;
}

const char *gpu_toolkit(void) {
    static struct phrase toolkit;
    toolkit = version_text(CUDART_VERSION);
    return toolkit.text;
}

static void explain_no_gpu(cudaError_t status, bool has_card, struct error *error) {
    const int driver = driver_version();
    const bool none = status == cudaSuccess || status == cudaErrorNoDevice;
    const bool chosen = getenv("CUDA_VISIBLE_DEVICES") != NULL;
    if (none && has_card) {
        set_error(error, CAUSE_BROKEN_GPU, "an NVIDIA GPU is present, but the driver offers none");
    } else if (none) {
        set_error(error, CAUSE_UNAVAILABLE, "no GPU is visible%s",
                  chosen ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    } else if (driver == 0 && has_card) {
        set_error(error, CAUSE_BROKEN_GPU, "an NVIDIA GPU is present, but no driver for it");
    } else if (driver == 0) {
        set_error(error, CAUSE_UNAVAILABLE, "no GPU: there is no NVIDIA driver");
    } else if (status == cudaErrorInsufficientDriver) {
        set_error(error, CAUSE_BROKEN_GPU,
                  "the driver supports CUDA %s, but this build needs CUDA %s",
                  version_text(driver).text, gpu_toolkit());
    } else {
        set_error(error, CAUSE_BROKEN_GPU, "CUDA cannot start: %s", cudaGetErrorString(status));
    }
}

static int attribute(int name, int index) {
    int value = 0;
    const cudaError_t status = cudaDeviceGetAttribute(&value, (enum cudaDeviceAttr)name, index);
    (void)cudaGetLastError();
    return status == cudaSuccess ? value : 0;
}

/* No other discrete GPU is unable to register host memory. Hopper's mode for several GPUs reports
 * the feature itself as off. */
static bool is_confidential(const struct cudaDeviceProp *properties) {
    nvml_confidentiality settings = {.version = NVML_CONFIDENTIALITY_VERSION};
    return (!properties->hostRegisterSupported && !properties->integrated) ||
           (NVML_CALL(nvmlSystemGetConfComputeSettings, &settings) == NVML_OK &&
            (settings.enabled != 0 || settings.multi_gpu_mode != 0));
}

static void describe_gpu(struct gpu *gpu, int index, int count) {
    const struct cudaDeviceProp *properties = gpu_properties(index);
    const bool mig = strstr(properties->name, "MIG") != NULL;
    *gpu = (struct gpu){
        .capability = 10 * properties->major + properties->minor,
        .total_bytes = properties->totalGlobalMem,
        .cache_bytes = properties->l2CacheSize,
        .shares_host_memory = properties->integrated != 0,
        .coherent = properties->pageableMemoryAccessUsesHostPageTables != 0,
        .under_mps = attribute(MPS_ENABLED, index) != 0,
        .confidential = is_confidential(properties),
        .pages_on_demand = properties->concurrentManagedAccess != 0,
        .has_watchdog = attribute(cudaDevAttrKernelExecTimeout, index) != 0,
        .seen_by = 1,
        .given_to = 1,
    };
    SET_TEXT(gpu->name, "%s", properties->name);
    SET_TEXT(
        gpu->pci_address, "%s",
        pci_address_text(properties->pciDomainID, properties->pciBusID, properties->pciDeviceID)
            .text);
    SET_TEXT(gpu->uuid, "%s", mig ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        APPEND(gpu->uuid, "%s%02x", dash ? "-" : "", (unsigned char)properties->uuid.bytes[i]);
    }
    nvml_device device = nvml_find(gpu->pci_address);
    gpu->is_slice =
        mig || gpu->under_mps || NVML_NUMBER(nvmlDeviceGetVirtualizationMode, device) == NVML_VGPU;
    /* Two transfers per clock. A MIG slice has only some of the pins; an integrated GPU misreports
     * its clock. */
    const double peak =
        2.0 * attribute(cudaDevAttrMemoryClockRate, index) * properties->memoryBusWidth / 8e6;
    gpu->peak_gbps = peak > 0 && !mig && !gpu->shares_host_memory ? peak : NAN;
    gpu->near_node = node_near_device(gpu->pci_address);
    for (int peer = 0; peer < count; peer++) {
        int reaches = 0;
        gpu->reaches[peer] = peer != index &&
                             cudaDeviceCanAccessPeer(&reaches, index, peer) == cudaSuccess &&
                             reaches;
    }
    /* Asked now as well as under load, since such a GPU may refuse to run anything. */
    struct telemetry faults = {0};
    report_faults(gpu, &faults);
    REPORT(gpu, faults.findings, "%s", faults.remarks);
}

void gpu_discover(struct machine *machine) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    count = count < MAX_GPUS ? count : MAX_GPUS;
    for (int i = 0; i < count && status == cudaSuccess; i++) {
        status = cudaGetDeviceProperties(&all_properties[i], i);
    }
    machine->gpu_count = status == cudaSuccess ? count : 0;
    for (int i = 0; i < machine->gpu_count; i++) {
        describe_gpu(&machine->gpus[i], i, count);
        read_host_link(machine, i);
    }
    find_lost_gpus(machine, "the driver has this GPU, but CUDA does not list it");
    find_driverless_gpus(machine, driver_version() > 0 || driver_is_installed());
    if (machine->gpu_count == 0) {
        explain_no_gpu(status, machine->lost_gpu_count > 0, &machine->no_gpu);
        for (int i = 0; i < machine->lost_gpu_count; i++) {
            SET_TEXT(machine->lost_gpus[i].reason, "%s", machine->no_gpu.text);
        }
        return;
    }
    read_nvlinks(machine);
    if (NVML_CALL(nvmlSystemGetDriverVersion, machine->driver, sizeof machine->driver) != NVML_OK) {
        machine->driver[0] = '\0';
    }
}

void gpu_link_hidden(struct machine *machine) {
    read_hidden_nvlinks(machine);
    for (int i = machine->gpu_count; i < known_gpus(machine); i++) {
        machine->gpus[i].uplink = first_behind_switch(machine, i);
    }
}
