/* The runtime's calls that allocate, register and free memory. */
#include "faults.h"
#include "host_touch.h"
#include "ipc.h"
#include "queue.h"
#include "residency.h"
#include "stats.h"

static bool is_refused(size_t bytes) {
    queue_require_open_gates();
    return bytes >= sim_settings()->work_bytes &&
           fault_strikes(FAULT_REFUSE_ALLOCATION, sim_current_gpu());
}

static void destroy(struct allocation *allocation) {
    ipc_release_memory(allocation);
    if (allocation->kind == MEMORY_DEVICE) {
        residency_release(allocation->place, allocation->bytes);
    }
    pages_destroy(allocation);
    allocation_destroy(allocation);
}

static cudaError_t allocate(void **address, size_t bytes, enum memory_kind kind, int place) {
    if (bytes == 0) {
        *address = NULL;
        return cudaSuccess;
    }
    watch_host_touches();
    struct allocation *allocation =
        is_refused(bytes) ? NULL : allocation_create(kind, place, bytes, NULL);
    if (allocation == NULL) {
        return cudaErrorMemoryAllocation;
    }
    if ((kind == MEMORY_DEVICE && !residency_reserve(place, bytes)) ||
        (kind == MEMORY_MANAGED && !pages_create(allocation))) {
        allocation_destroy(allocation);
        return cudaErrorMemoryAllocation;
    }
    sim_stats.managed_allocations += kind == MEMORY_MANAGED;
    *address = allocation->address;
    return cudaSuccess;
}

static cudaError_t allocate_managed(void **address, size_t bytes, unsigned flags) {
    if (sim_has(FEATURE_NO_MANAGED)) {
        return cudaErrorNotSupported;
    }
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) {
        return cudaErrorInvalidValue;
    }
    if (sim_has(FEATURE_NO_CONCURRENT_MANAGED) && bytes > residency_free_bytes(sim_current_gpu())) {
        return cudaErrorMemoryAllocation;
    }
    return allocate(address, bytes, MEMORY_MANAGED, HOST);
}

static cudaError_t register_memory(void *address, size_t bytes) {
    if (sim_has(FEATURE_NO_REGISTER) || sim_nvml_has(sim_current_gpu(), TELEMETRY_CONFIDENTIAL)) {
        return cudaErrorNotSupported;
    }
    if (address == NULL || bytes == 0) {
        return cudaErrorInvalidValue;
    }
    for (const struct allocation *at = allocations; at != NULL; at = at->next) {
        if (allocation_holds(at, address, 1) ||
            (uintptr_t)at->address - (uintptr_t)address < bytes) {
            return at->kind == MEMORY_REGISTERED ? cudaErrorHostMemoryAlreadyRegistered
                                                 : cudaErrorInvalidValue;
        }
    }
    return is_refused(bytes) || allocation_create(MEMORY_REGISTERED, HOST, bytes, address) == NULL
               ? cudaErrorMemoryAllocation
               : cudaSuccess;
}

/* `kinds` has a bit for each kind that the call accepts. */
static cudaError_t release(void *address, unsigned kinds, cudaError_t refusal) {
    struct allocation *allocation = allocation_at(address);
    if (allocation == NULL || allocation->address != address ||
        (kinds >> allocation->kind & 1) == 0 || is_imported(allocation)) {
        return refusal;
    }
    queue_wait_for_gpu(NO_GPU);
    destroy(allocation);
    return cudaSuccess;
}

static cudaError_t free_memory(void *address, unsigned kinds) {
    return address == NULL ? cudaSuccess : release(address, kinds, cudaErrorInvalidValue);
}

static cudaError_t find_device_pointer(void **device, void *host, unsigned flags) {
    const struct allocation *allocation = allocation_at(host);
    if (flags != 0 || allocation == NULL || allocation->backing != allocation->address) {
        return cudaErrorInvalidValue;
    }
    *device = host;
    return cudaSuccess;
}

static cudaError_t measure_memory(size_t *free_bytes, size_t *total_bytes) {
    *free_bytes = residency_free_bytes(sim_current_gpu());
    *total_bytes = sim_settings()->memory;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    return SIM_CALL(measure_memory(free, total));
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return SIM_CALL(allocate(devPtr, size, MEMORY_DEVICE, sim_current_gpu()));
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned int flags) {
    return SIM_CALL(allocate_managed(devPtr, size, flags));
}

cudaError_t cudaFree(void *devPtr) {
    return SIM_CALL(free_memory(devPtr, 1U << MEMORY_DEVICE | 1U << MEMORY_MANAGED));
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags) {
    (void)flags; /* with unified addressing it is mapped and portable anyway */
    return SIM_CALL(allocate(pHost, size, MEMORY_PINNED, HOST));
}

cudaError_t cudaFreeHost(void *ptr) {
    return SIM_CALL(free_memory(ptr, 1U << MEMORY_PINNED));
}

cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned int flags) {
    (void)flags;
    return SIM_CALL(register_memory(ptr, size));
}

cudaError_t cudaHostUnregister(void *ptr) {
    return SIM_CALL(release(ptr, 1U << MEMORY_REGISTERED, cudaErrorHostMemoryNotRegistered));
}

cudaError_t cudaHostGetDevicePointer(void **pDevice, void *pHost, unsigned int flags) {
    return SIM_CALL(find_device_pointer(pDevice, pHost, flags));
}
