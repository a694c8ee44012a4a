#include "kernel_table.h"

#include "properties.h"
#include "queue.h"

/* What the real device_ops.cuh declares, with its padding. */
enum { SUM_SHARED_BYTES = 256, STAGE_SHARED_BYTES = 128 };

static struct kernel
    table[LOOP_KERNEL_COUNT * TYPE_COUNT * FORM_COUNT * START_COUNT + HELPER_COUNT];
static int kernel_count;

static void add_work_kernels(int id, const char *name, bool sums) {
    for (int type = 0; type < TYPE_COUNT; type++) {
        for (int form = 0; form < FORM_COUNT; form++) {
            struct kernel kernel = {
                .name = name,
                .helper = NOT_A_HELPER,
                .sums = sums,
                .element_bytes = type == TYPE_FLOAT ? sizeof(float) : sizeof(double),
                .static_shared_bytes = (sums || form >= FORM_RANDOM ? SUM_SHARED_BYTES : 0) +
                                       (form == FORM_STAGED ? STAGE_SHARED_BYTES : 0),
            };
            for (int start = 0; start < START_COUNT; start++) {
                kernel.function = gpu_kernel(id, type, form, start);
                table[kernel_count] = kernel;
                kernel_count += kernel.function != NULL;
            }
        }
    }
}

static void fill_table(void) {
    static const char *const helper_names[HELPER_COUNT] = {[HELPER_GATE] = "gate",
                                                           [HELPER_FILL] = "fill",
                                                           [HELPER_COMPARE] = "compare",
                                                           [HELPER_CHASE] = "chase"};
    for (int helper = 0; helper < HELPER_COUNT; helper++) {
        table[kernel_count++] = (struct kernel){
            .function = gpu_helper(helper), .name = helper_names[helper], .helper = helper};
    }
#define ADD(name, alias, inputs, shape, ...) \
    add_work_kernels(KERNEL_##name, #name, (int)(shape) == (int)SHAPE_SUM);
    KERNELS(ADD)
}

struct kernel *kernel_load(const void *function) {
    const int gpu = sim_current_gpu();
    if (kernel_count == 0) {
        fill_table();
    }
    for (struct kernel *kernel = table; function != NULL && kernel < table + kernel_count;
         kernel++) {
        if (kernel->function != function) {
            continue;
        }
        if (!kernel->loaded[gpu]) {
            if (queue_any_gate_closed()) {
                sim_violation("first load of the %s kernel on GPU %d behind a closed gate",
                              kernel->name, gpu);
            }
            kernel->loaded[gpu] = true;
            kernel->dynamic_shared_limit[gpu] =
                DEFAULT_BLOCK_SHARED_BYTES - kernel->static_shared_bytes;
        }
        return kernel;
    }
    return NULL;
}

static cudaError_t read_attributes(struct cudaFuncAttributes *attributes,
                                   const struct kernel *kernel) {
    if (kernel == NULL) {
        return cudaErrorInvalidDeviceFunction;
    }
    *attributes = (struct cudaFuncAttributes){
        .sharedSizeBytes = kernel->static_shared_bytes,
        .maxThreadsPerBlock = MAX_BLOCK_THREADS,
        .numRegs = 32,
        .ptxVersion = sim_settings()->capability,
        .binaryVersion = sim_settings()->capability,
        .maxDynamicSharedSizeBytes = (int)kernel->dynamic_shared_limit[sim_current_gpu()],
    };
    return cudaSuccess;
}

static cudaError_t set_attribute(struct kernel *kernel, enum cudaFuncAttribute attribute,
                                 int value) {
    if (kernel == NULL) {
        return cudaErrorInvalidDeviceFunction;
    }
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
        return value >= -1 && value <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    }
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value < 0 ||
        (size_t)value + kernel->static_shared_bytes + reserved_shared_bytes() > sm_shared_bytes()) {
        return cudaErrorInvalidValue;
    }
    kernel->dynamic_shared_limit[sim_current_gpu()] = (size_t)value;
    return cudaSuccess;
}

static cudaError_t count_resident_blocks(int *blocks, const struct kernel *kernel, int threads,
                                         size_t dynamic_bytes) {
    if (kernel == NULL) {
        return cudaErrorInvalidDeviceFunction;
    }
    if (threads <= 0) {
        return cudaErrorInvalidValue;
    }
    *blocks = 0;
    if (threads > MAX_BLOCK_THREADS ||
        dynamic_bytes > kernel->dynamic_shared_limit[sim_current_gpu()]) {
        return cudaSuccess;
    }
    const int padded_threads = (threads + WARP_THREADS - 1) / WARP_THREADS * WARP_THREADS;
    const size_t shared = dynamic_bytes + kernel->static_shared_bytes + reserved_shared_bytes();
    *blocks = MAX_SM_BLOCKS;
    while (*blocks * padded_threads > MAX_SM_THREADS ||
           (size_t)*blocks * shared > sm_shared_bytes()) {
        --*blocks;
    }
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attr, const void *func) {
    return SIM_CALL(read_attributes(attr, kernel_load(func)));
}

cudaError_t cudaFuncSetAttribute(const void *func, enum cudaFuncAttribute attr, int value) {
    return SIM_CALL(set_attribute(kernel_load(func), attr, value));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, const void *func,
                                                          int blockSize, size_t dynamicSMemSize) {
    return SIM_CALL(
        count_resident_blocks(numBlocks, kernel_load(func), blockSize, dynamicSMemSize));
}
