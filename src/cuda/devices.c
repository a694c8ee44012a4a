#include "cuda/devices.h"

#include "base/system_file.h"

#include <glob.h>
#include <limits.h>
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

static bool has_nvidia_card(void) {
    enum { NVIDIA = 0x10de, DISPLAY_CLASS = 3 };
    char pattern[PATH_MAX];
    SET_TEXT(pattern, "%s/sys/bus/pci/devices/*", system_root());
    glob_t found = {0};
    bool any = false;
    (void)glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && !any; i++) {
        const char *folder = found.gl_pathv[i] + strlen(system_root());
        any = system_number(system_open("%s/vendor", folder), NULL, 0) == NVIDIA &&
              (int)system_number(system_open("%s/class", folder), NULL, 0) >> 16 == DISPLAY_CLASS;
    }
    globfree(&found);
    return any;
}

static void explain_no_gpu(cudaError_t status, struct error *error) {
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    const bool none = status == cudaSuccess || status == cudaErrorNoDevice;
    const bool chosen = getenv("CUDA_VISIBLE_DEVICES") != NULL;
    if (none && !chosen && has_nvidia_card()) {
        set_error(error, CAUSE_BROKEN_GPU, "an NVIDIA GPU is present, but the driver offers none");
    } else if (none) {
        set_error(error, CAUSE_UNAVAILABLE, "no GPU is visible%s",
                  chosen ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    } else if (driver == 0 && has_nvidia_card()) {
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
    SET_TEXT(gpu->pci_address, "%04x:%02x:%02x.0", properties->pciDomainID, properties->pciBusID,
             properties->pciDeviceID);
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
    gpu->near_node = (int)system_number(
        system_open("/sys/bus/pci/devices/%s/numa_node", gpu->pci_address), NULL, NO_NODE);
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
}

void gpu_discover(struct machine *machine) {
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    count = MIN(count, MAX_GPUS);
    for (int i = 0; i < count && status == cudaSuccess; i++) {
        status = cudaGetDeviceProperties(&devices[i].properties, i);
    }
    if (status != cudaSuccess || count == 0) {
        explain_no_gpu(status, &machine->no_gpu);
        return;
    }
    machine->gpu_count = count;
    for (int i = 0; i < count; i++) {
        describe_gpu(&machine->gpus[i], i, count);
    }
    read_link_topology(machine);
}
