#include "runtime.h"

#include "visible.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { OLD_DRIVER_VERSION = 11040 };

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool has_context[MAX_GPUS];
static cudaError_t sticky_error;

static struct {
    const char *name;
    bool needs_context;
    cudaError_t refusal;
} current_call;

static _Thread_local int current_device;
static _Thread_local cudaError_t last_error;

bool sim_lock(void) {
    return pthread_mutex_lock(&lock) == 0;
}

void sim_unlock(void) {
    pthread_mutex_unlock(&lock);
}

static cudaError_t start_error(void) {
    switch (sim_settings()->start) {
    case START_NO_DRIVER:
    case START_OLD_DRIVER:
        return cudaErrorInsufficientDriver;
    case START_NOT_READY:
        return cudaErrorSystemNotReady;
    case START_NO_DEVICE:
        return cudaErrorNoDevice;
    default:
        return visible_count() == 0 ? cudaErrorNoDevice : cudaSuccess;
    }
}

static cudaError_t create_context(int gpu) {
    if (sim_is_busy(gpu)) {
        return cudaErrorDevicesUnavailable;
    }
    has_context[gpu] = true;
    return cudaSuccess;
}

bool sim_enter(const char *call, bool needs_context) {
    if (!sim_lock()) {
        sim_violation("%s interrupted another runtime call on its thread", call);
    }
    cudaError_t refusal = start_error();
    if (refusal == cudaSuccess && needs_context) {
        refusal = sim_is_broken() ? sticky_error : create_context(sim_current_gpu());
    }
    current_call.name = call;
    current_call.needs_context = needs_context;
    current_call.refusal = refusal;
    return refusal == cudaSuccess;
}

cudaError_t sim_leave(cudaError_t status) {
    if (current_call.refusal != cudaSuccess) {
        status = current_call.refusal;
    } else if (current_call.needs_context && sim_is_broken()) {
        status = sticky_error;
    }
    if (status != cudaSuccess && status != cudaErrorNotReady) {
        last_error = status;
    }
    sim_unlock();
    return status;
}

const char *sim_call_name(void) {
    return current_call.name;
}

int sim_current_gpu(void) {
    return visible_gpu(current_device);
}

bool sim_has_context(int gpu) {
    return has_context[gpu];
}

void sim_break(cudaError_t error) {
    sticky_error = error;
}

bool sim_is_broken(void) {
    return sticky_error != cudaSuccess;
}

void sim_violation(const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    (void)fprintf(stderr, "sim: violation: %s\n", message);
    _exit(EXIT_VIOLATION);
}

void sim_sleep(double seconds) {
    struct timespec left = {.tv_sec = (time_t)seconds};
    left.tv_nsec = (long)((seconds - (double)left.tv_sec) * 1e9);
    while (seconds > 0 && nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

static cudaError_t set_device(int device) {
    const int gpu = visible_gpu(device);
    const cudaError_t status = gpu == NO_GPU ? cudaErrorInvalidDevice : create_context(gpu);
    if (status == cudaSuccess) {
        current_device = device;
    }
    return status;
}

cudaError_t cudaSetDevice(int device) {
    return SIM_QUERY(set_device(device));
}

cudaError_t cudaGetDevice(int *device) {
    return SIM_QUERY((*device = current_device, cudaSuccess));
}

cudaError_t cudaGetDeviceCount(int *count) {
    return SIM_QUERY((*count = visible_count(), cudaSuccess));
}

cudaError_t cudaGetLastError(void) {
    const cudaError_t status = SIM_QUERY(sim_is_broken() ? sticky_error : last_error);
    last_error = cudaSuccess;
    return status;
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    const int start = sim_settings()->start;
    const int asked = sim_settings()->driver_version;
    const int working = asked < CUDART_VERSION ? asked : CUDART_VERSION;
    const int installed = start == START_OLD_DRIVER ? OLD_DRIVER_VERSION : working;
    *driverVersion = start == START_NO_DRIVER ? 0 : installed;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}
