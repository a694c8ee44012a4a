#include "cuda/runtime.h"

bool cuda_ok(cudaError_t status, const char *doing, struct error *error) {
    if (status == cudaSuccess) {
        return true;
    }
    (void)cudaGetLastError();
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
    if (status != cudaSuccess) {
        (void)cudaGetLastError();
    }
    return status == cudaSuccess || FAIL_WITH(error, CAUSE_BROKEN_GPU, "gpu%d cannot be used: %s",
                                              gpu, cudaGetErrorString(status));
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
        if (use_device(gpu, &(struct error){0})) {
            return gpu;
        }
    }
    return machine->first_own_gpu;
}
