/* The runtime's calls for handles. Whatever is exported becomes a file in memory, which the other
 * process opens through /proc: a page of state, and then the bytes of an allocation. */
#include "ipc.h"

#include "faults.h"
#include "host_touch.h"
#include "stats.h"
#include "streams.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum exported { EXPORTED_MEMORY = 1, EXPORTED_EVENT };

struct handle {
    enum exported kind;
    pid_t process;
    int descriptor, gpu;
    uint64_t serial, bytes;
};
_Static_assert(sizeof(struct handle) <= CUDA_IPC_HANDLE_SIZE, "a handle is opaque bytes");

struct share {
    struct handle handle;
    atomic_int imports;
    atomic_bool destroyed;
};

static void *map_file(void *address, size_t bytes, int descriptor, off_t offset) {
    void *mapping = mmap(address, bytes, PROT_READ | PROT_WRITE,
                         MAP_SHARED | (address != NULL ? MAP_FIXED : 0), descriptor, offset);
    if (mapping == MAP_FAILED) {
        sim_violation("the host cannot map what %s shares", sim_call_name());
    }
    return mapping;
}

static struct share *create_share(enum exported kind, int gpu, size_t bytes) {
    static uint64_t last_serial;
    const int descriptor = memfd_create("sim-export", MFD_CLOEXEC);
    if (ftruncate(descriptor, (off_t)(pages_in(bytes) + 1) * SIM_PAGE_BYTES) != 0) {
        sim_violation("the host has no room for what %s shares", sim_call_name());
    }
    struct share *share = map_file(NULL, SIM_PAGE_BYTES, descriptor, 0);
    share->handle = (struct handle){kind, getpid(), descriptor, gpu, ++last_serial, bytes};
    return share;
}

static bool is_mine(const struct handle *handle) {
    return handle->process == getpid();
}

static void require_export(const struct share *share) {
    if (share->destroyed) {
        sim_violation("%s used an import after its export was destroyed", sim_call_name());
    }
}

/* The caller closes the descriptor. */
static struct share *open_share(const struct handle *handle, int *descriptor) {
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle->process, handle->descriptor);
    struct handle found = {0};
    *descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (pread(*descriptor, &found, sizeof found, 0) < 0 ||
        memcmp(&found, handle, sizeof found) != 0) {
        sim_violation("%s opened a handle after its export was destroyed", sim_call_name());
    }
    struct share *share = map_file(NULL, SIM_PAGE_BYTES, *descriptor, 0);
    share->imports++;
    return share;
}

static void release_share(struct share **share) {
    if (is_mine(&(*share)->handle)) {
        (*share)->destroyed = true;
        close((*share)->handle.descriptor);
    } else {
        require_export(*share);
        (*share)->imports--;
    }
    munmap(*share, SIM_PAGE_BYTES);
    *share = NULL;
}

static cudaError_t read_handle(struct handle *handle, const char *bytes, enum exported kind) {
    memcpy(handle, bytes, sizeof *handle);
    queue_require_open_gates();
    if (sim_has(FEATURE_NO_IPC)) {
        return cudaErrorNotSupported;
    }
    if (handle->kind != kind) {
        return cudaErrorInvalidValue;
    }
    if (is_mine(handle)) {
        return cudaErrorDeviceUninitialized;
    }
    return fault_strikes(FAULT_REFUSE_HANDLE, sim_current_gpu()) ? cudaErrorMapBufferObjectFailed
                                                                 : cudaSuccess;
}

static cudaError_t export_memory(cudaIpcMemHandle_t *handle, void *address) {
    struct allocation *allocation = allocation_at(address);
    if (sim_has(FEATURE_NO_IPC)) {
        return cudaErrorNotSupported;
    }
    if (allocation == NULL || allocation->address != address || allocation->kind != MEMORY_DEVICE ||
        is_imported(allocation)) {
        return cudaErrorInvalidValue;
    }
    if (allocation->share == NULL) {
        const size_t bytes = allocation->bytes;
        allocation->share = create_share(EXPORTED_MEMORY, allocation->place, bytes);
        const int descriptor = allocation->share->handle.descriptor;
        if (pwrite(descriptor, allocation->backing, bytes, SIM_PAGE_BYTES) != (ssize_t)bytes) {
            sim_violation("the host has no room for what %s shares", sim_call_name());
        }
        (void)map_file(allocation->backing, bytes, descriptor, SIM_PAGE_BYTES);
    }
    memcpy(handle->reserved, &allocation->share->handle, sizeof(struct handle));
    return cudaSuccess;
}

/* The exporter's GPU need not be visible, but it must be this one or its peer. */
static cudaError_t import_memory(void **address, const cudaIpcMemHandle_t *bytes, unsigned flags) {
    struct handle handle;
    const int gpu = sim_current_gpu();
    const cudaError_t status = flags != cudaIpcMemLazyEnablePeerAccess
                                   ? cudaErrorInvalidValue
                                   : read_handle(&handle, bytes->reserved, EXPORTED_MEMORY);
    if (status != cudaSuccess) {
        return status;
    }
    if (handle.gpu != gpu && !sim_are_peers(gpu, handle.gpu)) {
        return cudaErrorPeerAccessUnsupported;
    }
    for (const struct allocation *at = allocations; at != NULL; at = at->next) {
        if (is_imported(at) && memcmp(&at->share->handle, &handle, sizeof handle) == 0) {
            sim_violation("opening a handle that is open already is not simulated");
        }
    }
    watch_host_touches();
    struct allocation *allocation =
        allocation_create(MEMORY_DEVICE, handle.gpu, handle.bytes, NULL);
    if (allocation == NULL) {
        return cudaErrorMemoryAllocation;
    }
    int descriptor = -1;
    allocation->share = open_share(&handle, &descriptor);
    allocation->importer = gpu;
    (void)map_file(allocation->backing, handle.bytes, descriptor, SIM_PAGE_BYTES);
    close(descriptor);
    *address = allocation->address;
    return cudaSuccess;
}

static cudaError_t close_memory(void *address) {
    struct allocation *allocation = allocation_at(address);
    if (!is_imported(allocation) || allocation->address != address ||
        allocation->importer != sim_current_gpu()) {
        return cudaErrorInvalidValue;
    }
    queue_wait_for_gpu(NO_GPU);
    release_share(&allocation->share);
    allocation_destroy(allocation);
    return cudaSuccess;
}

void ipc_release_memory(struct allocation *allocation) {
    if (allocation->share != NULL && allocation->share->imports > 0) {
        sim_violation("%s freed memory that another process has mapped", sim_call_name());
    }
    if (allocation->share != NULL) {
        release_share(&allocation->share);
    }
}

static cudaError_t export_event(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
    if (sim_has(FEATURE_NO_IPC)) {
        return cudaErrorNotSupported;
    }
    if (!event_is_live(event) || !event->interprocess ||
        (event->share != NULL && !is_mine(&event->share->handle))) {
        return cudaErrorInvalidResourceHandle;
    }
    if (event->share == NULL) {
        event->share = create_share(EXPORTED_EVENT, event->gpu, 0);
    }
    memcpy(handle->reserved, &event->share->handle, sizeof(struct handle));
    return cudaSuccess;
}

static cudaError_t import_event(cudaEvent_t *event, const cudaIpcEventHandle_t *bytes) {
    struct handle handle;
    cudaError_t status = read_handle(&handle, bytes->reserved, EXPORTED_EVENT);
    if (status == cudaSuccess) {
        status = event_create(event, cudaEventInterprocess | cudaEventDisableTiming);
    }
    if (status == cudaSuccess) {
        int descriptor = -1;
        (*event)->share = open_share(&handle, &descriptor);
        close(descriptor);
    }
    return status;
}

void ipc_release_event(struct CUevent_st *event) {
    if (event->share != NULL) {
        release_share(&event->share);
    }
}

void ipc_check_event(const struct CUevent_st *event) {
    if (event->share != NULL) {
        require_export(event->share);
    }
}

void ipc_leave(void) {
    for (struct allocation *at = allocations; at != NULL; at = at->next) {
        if (at->share != NULL && !is_imported(at)) {
            at->share->destroyed = true;
            sim_held.allocations -= at->share->imports > 0;
        }
    }
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *devPtr) {
    return SIM_CALL(export_memory(handle, devPtr));
}

cudaError_t cudaIpcOpenMemHandle(void **devPtr, cudaIpcMemHandle_t handle, unsigned int flags) {
    return SIM_CALL(import_memory(devPtr, &handle, flags));
}

cudaError_t cudaIpcCloseMemHandle(void *devPtr) {
    return SIM_CALL(close_memory(devPtr));
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event) {
    return SIM_CALL(export_event(handle, event));
}

cudaError_t cudaIpcOpenEventHandle(cudaEvent_t *event, cudaIpcEventHandle_t handle) {
    return SIM_CALL(import_event(event, &handle));
}
