/* Kernel launches: what the runtime refuses, what they cost, and what they leave in L2. */
#include "launch.h"

#include "faults.h"
#include "grid.h"
#include "kernel_table.h"
#include "load.h"
#include "properties.h"
#include "residency.h"
#include "stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_GRID_ROWS = 65535,
    FIRST_CAPABILITY_WITH_KEEP = 80,
    FIRST_CAPABILITY_WITH_DEPENDENT_LAUNCH = 90
};

static bool holds_kept_lines[MAX_GPUS];

static void track_kept_lines(const struct operation *operation) {
    const int helper = operation->launch.kernel->helper;
    if (holds_kept_lines[operation->gpu]) {
        sim_stats.fills_after_keep += helper == HELPER_FILL;
        sim_stats.normal_work_after_keep +=
            helper == NOT_A_HELPER && operation->launch.args.work.keep == 0;
    }
    sim_stats.keep_loads += sim_running.keep_loads;
    holds_kept_lines[operation->gpu] |= sim_running.keep_loads > 0 && !sim_has(FEATURE_MIG) &&
                                        sim_settings()->capability >= FIRST_CAPABILITY_WITH_KEEP;
}

static void charge(struct operation *operation) {
    const struct sim_settings *settings = sim_settings();
    const int gpu = operation->gpu;
    const double waited_ns = (double)sim_running.waited_ns + chased_ns();
    for (int place = 0; place < PLACE_COUNT; place++) {
        cost_access(&operation->cost, gpu, place, false, sim_running.bytes[false][place]);
        cost_access(&operation->cost, gpu, place, true, sim_running.bytes[true][place]);
    }
    cost_at_least(&operation->cost, gpu, waited_ns * 1e-9);
    if (operation->launch.kernel->helper == NOT_A_HELPER) {
        const double threads = (double)operation->launch.grid.x * operation->launch.block.x;
        const double passes =
            fmax(operation->launch.grid.y, (double)sim_running.thread_passes / threads);
        cost_at_least(&operation->cost, gpu, passes * settings->pass_us * 1e-6);
        operation->cost.seconds += operation->launch.is_dependent ? 0 : settings->gap_us * 1e-6;
    }
    sim_stats.expired_gates += sim_running.waited_ns > 0;
    if (settings->watchdog_s > 0 && operation->cost.seconds > settings->watchdog_s) {
        sim_break(cudaErrorLaunchTimeout);
    }
}

static void drop_pass(struct operation *operation) {
    struct gpu_args *args = &operation->launch.args;
    uint32_t *passes =
        operation->launch.kernel->helper == HELPER_CHASE ? &args->chase.passes : &args->work.passes;
    if (operation->launch.grid.y == 1 && *passes > 1) {
        --*passes;
    } else {
        operation->launch.grid.y--;
    }
}

static void end_chase_one_node_late(struct gpu_tally *tally) {
    const void **end = (const void **)backing_of((const void *)&tally->chase_end);
    *end = *(const void **)backing_of(*end);
}

static void run_body(struct operation *operation, enum fault fault) {
    if (fault == FAULT_DROP_PASS) {
        drop_pass(operation);
    }
    load_note_kernel(operation);
    grid_run(operation, fault);
    if (operation->launch.kernel->helper == HELPER_CHASE && fault_hits_element(fault)) {
        end_chase_one_node_late(operation->launch.args.chase.tally);
    }
    charge(operation);
    track_kept_lines(operation);
}

static void run_kernel(struct operation *operation) {
    const struct kernel *kernel = operation->launch.kernel;
    const struct gpu_work *work = &operation->launch.args.work;
    struct target target = {0};
    if (kernel->helper == NOT_A_HELPER) {
        target = (struct target){
            .data = work->segment[0].array[kernel->sums ? ARRAY_A : ARRAY_Z],
            .count = work->segment[0].count,
            .pitch = work->step * kernel->element_bytes,
            .element_bytes = kernel->element_bytes,
            .is_input = kernel->sums,
        };
    }
    run_with_faults(operation, &target, run_body);
}

static bool launches_block(void) {
    const char *value = getenv("CUDA_LAUNCH_BLOCKING");
    return sim_has(FEATURE_PROFILER) || (value != NULL && strcmp(value, "1") == 0);
}

static cudaError_t check_shape(dim3 grid, dim3 block) {
    if (grid.x == 0 || grid.x > INT32_MAX || grid.y == 0 || grid.y > MAX_GRID_ROWS || grid.z == 0 ||
        block.x == 0 || block.x > MAX_BLOCK_THREADS || block.y == 0 || block.z == 0) {
        return cudaErrorInvalidConfiguration;
    }
    if (grid.z != 1 || block.y != 1 || block.z != 1) {
        sim_violation("only grids of two dimensions and blocks of one are simulated");
    }
    return cudaSuccess;
}

void launch_push(struct CUstream_st *stream, const struct operation *operation) {
    const bool captured = stream->capture != NULL;
    if (sim_has(FEATURE_NO_CONCURRENT_MANAGED) && !captured) {
        pages_hide_from_host();
    }
    const struct mark end = queue_push(stream, operation);
    if (launches_block() && !captured) {
        queue_wait(end);
    }
}

static bool allows_early_start(const cudaLaunchConfig_t *config) {
    bool allows = false;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        if (config->attrs[i].id != cudaLaunchAttributeProgrammaticStreamSerialization) {
            sim_violation("launch attribute %d is not simulated", (int)config->attrs[i].id);
        }
        allows = config->attrs[i].val.programmaticStreamSerializationAllowed != 0;
    }
    if (allows && sim_settings()->capability < FIRST_CAPABILITY_WITH_DEPENDENT_LAUNCH) {
        sim_violation("a dependent launch below compute capability 9.0");
    }
    return allows;
}

static cudaError_t launch(const cudaLaunchConfig_t *config, const struct kernel *kernel,
                          void **arguments) {
    const dim3 grid = config->gridDim;
    const dim3 block = config->blockDim;
    const size_t shared_bytes = config->dynamicSmemBytes;
    struct CUstream_st *stream = queue_find(config->stream);
    if (kernel == NULL) {
        return cudaErrorInvalidDeviceFunction;
    }
    if (stream == NULL || stream->gpu != sim_current_gpu()) {
        return cudaErrorInvalidResourceHandle;
    }
    if (check_shape(grid, block) != cudaSuccess) {
        return cudaErrorInvalidConfiguration;
    }
    if (arguments == NULL || shared_bytes > kernel->dynamic_shared_limit[stream->gpu]) {
        return cudaErrorInvalidValue;
    }
    struct operation operation = {
        .kind = OPERATION_KERNEL,
        .run = run_kernel,
        .is_work = kernel->helper == NOT_A_HELPER || kernel->helper == HELPER_CHASE,
        .launch = {kernel, grid, block, shared_bytes, *(const struct gpu_args *)arguments[0],
                   allows_early_start(config)},
    };
    if (operation.is_work && fault_strikes(FAULT_REFUSE_LAUNCH, stream->gpu)) {
        return cudaErrorLaunchOutOfResources;
    }
    if (kernel->helper == HELPER_GATE && !launches_block()) {
        operation.gate = &operation.launch.args.hold.gate->open;
    }
    sim_stats.launches++;
    sim_stats.work_launches += operation.is_work;
    sim_stats.launching_cpus |= operation.is_work ? cpus_of_thread() : 0;
    sim_stats.dependent_launches += operation.launch.is_dependent;
    queue_charge_host(1);
    launch_push(stream, &operation);
    return cudaSuccess;
}

static cudaError_t reset_kept_lines(void) {
    if (sim_settings()->capability < FIRST_CAPABILITY_WITH_KEEP || sim_has(FEATURE_MIG)) {
        return cudaErrorNotSupported;
    }
    queue_require_open_gates();
    holds_kept_lines[sim_current_gpu()] = false;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    const cudaLaunchConfig_t config = {
        .gridDim = gridDim, .blockDim = blockDim, .dynamicSmemBytes = sharedMem, .stream = stream};
    return SIM_CALL(launch(&config, kernel_load(func), args));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *func, void **args) {
    return SIM_CALL(launch(config, kernel_load(func), args));
}

cudaError_t cudaCtxResetPersistingL2Cache(void) {
    return SIM_CALL(reset_kept_lines());
}
