#include "properties.h"

#include "runtime.h"
#include "visible.h"

#include <math.h>
#include <stdio.h>

enum { BUS_BITS = 32, MPS_ENABLED = 133 /* an attribute that CUDA 12.0 does not name */ };

size_t sm_shared_bytes(void) {
    const int capability = sim_settings()->capability;
    if (capability >= 90) {
        return MAX_SM_SHARED_BYTES;
    }
    return capability >= 80 ? 164 << 10 : 64 << 10;
}

size_t reserved_shared_bytes(void) {
    return sim_settings()->capability >= 80 ? 1 << 10 : 0;
}

static cudaError_t describe(struct cudaDeviceProp *properties, int gpu) {
    const struct sim_settings *settings = sim_settings();
    if (gpu == NO_GPU) {
        return cudaErrorInvalidDevice;
    }
    *properties = (struct cudaDeviceProp){
        .totalGlobalMem = settings->memory,
        .l2CacheSize = (int)settings->l2,
        .multiProcessorCount = settings->sms,
        .warpSize = WARP_THREADS,
        .maxThreadsPerBlock = MAX_BLOCK_THREADS,
        .maxThreadsPerMultiProcessor = MAX_SM_THREADS,
        .maxBlocksPerMultiProcessor = MAX_SM_BLOCKS,
        .sharedMemPerBlock = DEFAULT_BLOCK_SHARED_BYTES,
        .sharedMemPerMultiprocessor = sm_shared_bytes(),
        .sharedMemPerBlockOptin = sm_shared_bytes() - reserved_shared_bytes(),
        .reservedSharedMemPerBlock = reserved_shared_bytes(),
        .major = settings->capability / 10,
        .minor = settings->capability % 10,
        .integrated = sim_has(FEATURE_INTEGRATED),
        .memoryBusWidth = BUS_BITS,
        .unifiedAddressing = 1,
        .canMapHostMemory = 1,
        .managedMemory = !sim_has(FEATURE_NO_MANAGED),
        .concurrentManagedAccess =
            !sim_has(FEATURE_NO_MANAGED) && !sim_has(FEATURE_NO_CONCURRENT_MANAGED),
        .pageableMemoryAccess = sim_has(FEATURE_PAGEABLE),
        .pageableMemoryAccessUsesHostPageTables = sim_has(FEATURE_HOST_PAGE_TABLES),
        .hostRegisterSupported = !sim_has(FEATURE_NO_REGISTER),
        .canUseHostPointerForRegisteredMem = !sim_has(FEATURE_NO_REGISTER),
        .ipcEventSupported = !sim_has(FEATURE_NO_IPC),
        .pciBusID = FIRST_PCI_BUS + gpu,
    };
    (void)snprintf(properties->name, sizeof properties->name, "Simulated GPU%s",
                   sim_has(FEATURE_MIG) ? " MIG 1g.10gb" : "");
    gpu_uuid(gpu, (unsigned char *)properties->uuid.bytes);
    return cudaSuccess;
}

static cudaError_t read_attribute(int *value, enum cudaDeviceAttr attribute, int gpu) {
    if (gpu == NO_GPU) {
        return cudaErrorInvalidDevice;
    }
    switch ((int)attribute) {
    case cudaDevAttrMemoryClockRate: /* kHz, with two transfers per cycle */
        *value = (int)lround(sim_settings()->peak_gbps * 1e6 / (2.0 * BUS_BITS / 8));
        return cudaSuccess;
    case cudaDevAttrKernelExecTimeout:
        *value = sim_settings()->watchdog_s > 0;
        return cudaSuccess;
    case MPS_ENABLED:
        *value = sim_has(FEATURE_MPS);
        return cudaSuccess;
    default:
        sim_violation("device attribute %d is not simulated", attribute);
    }
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    return SIM_QUERY(describe(prop, visible_gpu(device)));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    return SIM_QUERY(read_attribute(value, attr, visible_gpu(device)));
}
