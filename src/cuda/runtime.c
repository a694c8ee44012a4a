#include "cuda/runtime.h"

#include <stdatomic.h>

/* After one of these, every call fails until the process ends, also on its other GPUs. */
static bool is_sticky(cudaError_t status) {
    return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
           status == cudaErrorECCUncorrectable || status == cudaErrorNvlinkUncorrectable ||
           (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure);
}

/* Only the first error is news about a GPU. */
static bool follows_crash(cudaError_t status, struct error *error) {
    static atomic_bool crashed;
    (void)cudaGetLastError();
    if (is_sticky(status) ? !atomic_exchange(&crashed, true) : !crashed) {
        return false;
    }
    set_error(error, CAUSE_AFTER_CRASH, "an earlier CUDA error has spoilt this process's GPUs");
    return true;
}

bool cuda_ok(cudaError_t status, const char *doing, struct error *error) {
    if (status == cudaSuccess || follows_crash(status, error)) {
        return status == cudaSuccess;
    }
    const bool lacks_code =
        status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion;
    enum cause cause = CAUSE_FAULT;
    if (status == cudaErrorMemoryAllocation || status == cudaErrorTooManyPeers) {
        cause = CAUSE_UNAVAILABLE;
    } else if (lacks_code || status == cudaErrorDevicesUnavailable) {
        cause = CAUSE_BROKEN_GPU;
    }
    return FAIL_WITH(error, cause, "CUDA error while %s: %s%s", doing, cudaGetErrorString(status),
                     lacks_code ? "; rebuild with a CUDA_ARCH for this GPU" : "");
}

bool gpu_usable(cudaError_t status, int gpu, struct error *error) {
    if (status == cudaSuccess || follows_crash(status, error)) {
        return status == cudaSuccess;
    }
    return FAIL_WITH(error, is_sticky(status) ? CAUSE_FAULT : CAUSE_BROKEN_GPU,
                     "gpu%d cannot be used: %s", gpu, cudaGetErrorString(status));
}

bool use_device(int index, struct error *error) {
    return gpu_usable(cudaSetDevice(index), index, error);
}

int serving_gpu(const struct job *job) {
    if (is_gpu(job->on)) {
        return job->on.index;
    }
    const struct machine *machine = job->machine;
    for (int i = 0; i < machine->gpu_count; i++) {
        const int gpu = (machine->first_own_gpu + i) % machine->gpu_count;
        if (cudaSetDevice(gpu) == cudaSuccess) {
            return gpu;
        }
    }
    return machine->first_own_gpu;
}
