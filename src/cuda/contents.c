/* Filling and comparing on a GPU. Only the comparison cross to the host. */
#include "cuda/kernel_args.h"
#include "cuda/memory.h"

enum { THREADS = 256, BLOCKS_PER_SM = 8 };

static bool run_helper(int helper, int gpu, struct gpu_args *args, struct error *error) {
    const uint64_t most = (uint64_t)gpu_properties(gpu)->multiProcessorCount * BLOCKS_PER_SM;
    const dim3 grid = {MIN(args->buffer.pattern.count / THREADS + 1, most), 1, 1};
    void *pointers[] = {args};
    const char *doing = helper == HELPER_FILL ? "filling an array" : "checking an array";
    return cuda_ok(
               cudaLaunchKernel(gpu_helper(helper), grid, (dim3){THREADS, 1, 1}, pointers, 0, NULL),
               doing, error) &&
           cuda_ok(cudaStreamSynchronize(NULL), doing, error);
}

bool fill_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                 const struct chase *chase, struct error *error) {
    struct gpu_args args = {.buffer = {.data = buffer->gpu_data, .pattern = *pattern}};
    if (pattern->content == CONTENT_CHASE) {
        args.buffer.chase = *chase;
        args.buffer.chase_shift = (uintptr_t)buffer->gpu_data - (uintptr_t)buffer->data;
    }
    return use_device(gpu, error) && run_helper(HELPER_FILL, gpu, &args, error);
}

bool compare_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error) {
    const char *const doing = "checking an array";
    struct gpu_args args = {.buffer = {.data = buffer->gpu_data, .pattern = *pattern}};
    if (!use_device(gpu, error) ||
        !cuda_ok(cudaMalloc((void **)&args.buffer.comparison, sizeof *comparison), doing, error)) {
        return false;
    }
    *comparison = (struct comparison){.first_wrong = UINT64_MAX};
    const bool compared = cuda_ok(cudaMemcpy(args.buffer.comparison, comparison, sizeof *comparison,
                                             cudaMemcpyDefault),
                                  doing, error) &&
                          run_helper(HELPER_COMPARE, gpu, &args, error) &&
                          cuda_ok(cudaMemcpy(comparison, args.buffer.comparison, sizeof *comparison,
                                             cudaMemcpyDefault),
                                  doing, error);
    (void)cudaFree(args.buffer.comparison);
    return compared;
}
