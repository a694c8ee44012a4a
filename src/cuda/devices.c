#include "cuda/devices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Kernels, tallies and the driver's own growth need some room. */
static const double usable_share = 0.98;

static struct device devices[MAX_GPUS];

const struct device *device_at(int index) {
    return &devices[index];
}

bool cuda_ok(cudaError_t status, const char *doing, struct error *error) {
    if (status == cudaSuccess) {
        return true;
    }
    (void)cudaGetLastError();
    enum cause cause = CAUSE_FAULT;
    if (status == cudaErrorMemoryAllocation || status == cudaErrorTooManyPeers) {
        cause = CAUSE_UNAVAILABLE;
    } else if (status == cudaErrorNoKernelImageForDevice ||
               status == cudaErrorUnsupportedPtxVersion) {
        cause = CAUSE_BROKEN_GPU;
    }
    return FAIL_WITH(error, cause, "CUDA error while %s: %s%s", doing, cudaGetErrorString(status),
                     cause == CAUSE_BROKEN_GPU ? "; rebuild with a CUDA_ARCH for this GPU" : "");
}

bool has_cuda(int version) {
    int driver = 0;
    return CUDART_VERSION >= version && cudaDriverGetVersion(&driver) == cudaSuccess &&
           driver >= version;
}

bool use_device(int index, struct error *error) {
    return cuda_ok(cudaSetDevice(index), "choosing the GPU", error);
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

struct phrase pci_address_text(unsigned domain, unsigned bus, unsigned device) {
    struct phrase address;
    SET_TEXT(address.text, "%04x:%02x:%02x.0", domain, bus, device);
    return address;
}

static void explain_no_gpu(cudaError_t status, bool has_card, struct error *error) {
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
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

static int attribute(enum cudaDeviceAttr name, int index) {
    int value = 0;
    return cudaDeviceGetAttribute(&value, name, index) == cudaSuccess ? value : 0;
}

static void describe_gpu(struct gpu *gpu, int index, int count) {
    const struct cudaDeviceProp *properties = &devices[index].properties;
    devices[index].has_watchdog = attribute(cudaDevAttrKernelExecTimeout, index) != 0;
    const bool slice = strstr(properties->name, "MIG") != NULL;
    *gpu = (struct gpu){
        .total_bytes = properties->totalGlobalMem,
        .cache_bytes = properties->l2CacheSize,
        .shares_host_memory = properties->integrated != 0,
        .pages_on_demand = properties->concurrentManagedAccess != 0,
        .seen_by = 1,
        .given_to = 1,
    };
    SET_TEXT(gpu->name, "%s", properties->name);
    SET_TEXT(
        gpu->pci_address, "%s",
        pci_address_text(properties->pciDomainID, properties->pciBusID, properties->pciDeviceID)
            .text);
    SET_TEXT(gpu->uuid, "%s", slice ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        APPEND(gpu->uuid, "%s%02x", dash ? "-" : "", (unsigned char)properties->uuid.bytes[i]);
    }
    /* Two transfers per clock. A slice has part of the pins; an integrated GPU misreports its
     * clock. */
    const double peak =
        2.0 * attribute(cudaDevAttrMemoryClockRate, index) * properties->memoryBusWidth / 8e6;
    gpu->peak_gbps = peak > 0 && !slice && !gpu->shares_host_memory ? peak : NAN;
    gpu->near_node = node_near_device(gpu->pci_address);
    for (int peer = 0; peer < count; peer++) {
        int reaches = 0;
        gpu->reaches[peer] = peer != index &&
                             cudaDeviceCanAccessPeer(&reaches, index, peer) == cudaSuccess &&
                             reaches;
    }
}

static bool free_bytes(int gpu, uint64_t *bytes, struct error *error) {
    size_t unused = 0;
    size_t total = 0;
    cudaError_t status = cudaSetDevice(gpu);
    if (status == cudaSuccess) {
        status = cudaMemGetInfo(&unused, &total);
    }
    *bytes = (uint64_t)((double)unused * usable_share);
    (void)cudaGetLastError();
    return status == cudaSuccess || FAIL_WITH(error, CAUSE_BROKEN_GPU, "gpu%d cannot be used: %s",
                                              gpu, cudaGetErrorString(status));
}

void gpu_register(struct platform *platform) {
    platform->gpu = &gpu_executor;
    platform->gpu_free_bytes = free_bytes;
    platform->memory[BACKEND_DEVICE] = &device_memory;
    platform->memory[BACKEND_PINNED] = &pinned_memory;
    platform->memory[BACKEND_MANAGED] = &managed_memory;
    platform->borrowed_memory = &borrowed_memory;
    platform->lend = lend_memory;
}

void gpu_discover(struct machine *machine) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    count = MIN(count, MAX_GPUS);
    for (int i = 0; i < count && status == cudaSuccess; i++) {
        status = cudaGetDeviceProperties(&devices[i].properties, i);
    }
    machine->gpu_count = status == cudaSuccess ? count : 0;
    for (int i = 0; i < machine->gpu_count; i++) {
        describe_gpu(&machine->gpus[i], i, count);
    }
    find_lost_gpus(machine, "the driver has this GPU, but CUDA does not list it");
    if (machine->gpu_count > 0) {
        read_link_topology(machine);
        return;
    }
    explain_no_gpu(status, machine->lost_gpu_count > 0 || has_driverless_card(), &machine->no_gpu);
    for (int i = 0; i < machine->lost_gpu_count; i++) {
        SET_TEXT(machine->lost_gpus[i].reason, "%s", machine->no_gpu.text);
    }
}
