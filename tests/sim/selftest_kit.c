#include "selftest_kit.h"

#include <stdio.h>
#include <unistd.h>

#if CUDART_VERSION >= 13000
#define LOCATION(device)                                                           \
    ((struct cudaMemLocation){.type = (device) == CPU ? cudaMemLocationTypeHost    \
                                                      : cudaMemLocationTypeDevice, \
                              .id = (device)})
#define PREFETCH_TARGET(device) LOCATION(device), 0
#else
#define LOCATION(device) (device)
#define PREFETCH_TARGET(device) (device)
#endif

enum { BLOCK_THREADS = 256 };

void check(bool holds, const char *text, int line) {
    if (!holds) {
        (void)fprintf(stderr, "line %d: %s\n", line, text);
        _exit(1);
    }
}

void *on_gpu(int device) {
    void *data = NULL;
    OK(cudaSetDevice(device));
    OK(cudaMalloc(&data, BYTES));
    return data;
}

void *pinned(void) {
    void *data = NULL;
    OK(cudaHostAlloc(&data, BYTES, cudaHostAllocDefault));
    return data;
}

void *managed(size_t bytes) {
    void *data = NULL;
    OK(cudaMallocManaged(&data, bytes, cudaMemAttachGlobal));
    return data;
}

void place(void *data, size_t bytes, int device) {
    OK(cudaMemPrefetchAsync(data, bytes, PREFETCH_TARGET(device), NULL));
    OK(cudaStreamSynchronize(NULL));
}

void advise(void *data, enum cudaMemoryAdvise advice, int device) {
    OK(cudaMemAdvise(data, BYTES, advice, LOCATION(device)));
}

void enable_peer(int device, int peer) {
    OK(cudaSetDevice(device));
    OK(cudaDeviceEnablePeerAccess(peer, 0));
}

struct job job_create(int device, int kernel, void *a, void *z) {
    struct job job = {.kernel = kernel, .form = FORM_TILE, .rows = 1};
    job.args.work = (struct gpu_work){
        .tally = on_gpu(device),
        .step = 1,
        .passes = 1,
        .segments = 1,
        .tile_vectors = BLOCK_THREADS,
        .segment = {{.array = {[ARRAY_A] = a, [ARRAY_Z] = z}, .count = COUNT}},
    };
    OK(stream_timer_create(&job.timer, device));
    OK(cudaMemsetAsync(job.args.work.tally, 0, sizeof(struct gpu_tally), job.timer.stream));
    struct cudaFuncAttributes attributes;
    if (kernel < LOOP_KERNEL_COUNT) {
        OK(cudaFuncGetAttributes(&attributes,
                                 gpu_kernel(kernel, TYPE_DOUBLE, FORM_TILE, START_PLAIN)));
    }
    return job;
}

static cudaError_t launch(struct job *job, const void *function, int rows, struct gpu_args *args) {
    const unsigned items = job->form == FORM_SPARSE ? COUNT : BYTES / VECTOR_BYTES;
    const dim3 grid = {items / BLOCK_THREADS, (unsigned)rows, 1};
    const dim3 block = {BLOCK_THREADS, 1, 1};
    void *pointers[] = {args};
    OK(cudaSetDevice(job->timer.device));
    return cudaLaunchKernel(function, grid, block, pointers, (size_t)BLOCK_THREADS * VECTOR_BYTES,
                            job->timer.stream);
}

cudaError_t job_launch(struct job *job) {
    void *const *arrays = job->args.work.segment[0].array;
    if (job->kernel == KERNEL_memcpy) {
        return cudaMemcpyAsync(arrays[ARRAY_Z], arrays[ARRAY_A], BYTES, cudaMemcpyDefault,
                               job->timer.stream);
    }
    return launch(job, gpu_kernel(job->kernel, TYPE_DOUBLE, job->form, START_PLAIN), job->rows,
                  &job->args);
}

static void run_helper(struct job *job, int helper, int array, enum content content,
                       struct comparison *comparison) {
    struct gpu_args args = {
        .buffer = {
            .data = job->args.work.segment[0].array[array],
            .pattern = {(int)content, job->kernel, array, TYPE_DOUBLE, 1, 0, COUNT, 1, 0},
            .comparison = comparison,
        }};
    OK(launch(job, gpu_helper(helper), 1, &args));
    OK(cudaStreamSynchronize(job->timer.stream));
}

void job_fill(struct job *job, int array, enum content content) {
    run_helper(job, HELPER_FILL, array, content, NULL);
}

struct comparison job_compare(struct job *job) {
    struct comparison *comparison = pinned();
    *comparison = (struct comparison){.first_wrong = UINT64_MAX};
    run_helper(job, HELPER_COMPARE, ARRAY_Z, CONTENT_RESULT, comparison);
    return *comparison;
}

struct gpu_tally job_tally(struct job *job) {
    struct gpu_tally tally;
    OK(cudaMemcpyAsync(&tally, job->args.work.tally, sizeof tally, cudaMemcpyDefault,
                       job->timer.stream));
    return tally;
}

double jobs_time(struct job *jobs, int count) {
    struct stream_timer *timers[JOBS] = {NULL};
    double seconds = 0;
    for (int i = 0; i < count; i++) {
        timers[i] = &jobs[i].timer;
        OK(cudaStreamSynchronize(timers[i]->stream));
    }
    OK(timer_arm(timers, count, true));
    for (int i = 0; i < count; i++) {
        OK(job_launch(&jobs[i]));
    }
    OK(timer_read(timers, count, &seconds));
    return seconds;
}

double job_gbps(struct job *job) {
    return BYTES * 1e-9 / jobs_time(job, 1);
}
