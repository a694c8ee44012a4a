/* Holds the simulator to its own rules. Each scenario runs in a process of its own, since settings
 * are read once and a violation ends the process. */
#include "nvml/fake_nvml.h"
#include "runtime/stats.h"
#include "selftest_ipc.h"
#include "selftest_kit.h"
#include "settings.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { TIMEOUT_SECONDS = 30 };

struct scenario {
    const char *name;
    void (*run)(void);
    const char *settings; /* assignments, separated by spaces */
    double expected;      /* the scenario's own meaning */
    int status;
    const char *message;
};

static double expected;
static _Alignas(VECTOR_BYTES) double pageable[COUNT];

static struct job local_job(int kernel) {
    struct job job = job_create(0, kernel, on_gpu(0), on_gpu(0));
    job_fill(&job, ARRAY_A, CONTENT_INITIAL);
    return job;
}

static double read_gbps(void *data) {
    struct job job = job_create(0, KERNEL_read, data, NULL);
    return job_gbps(&job);
}

static void close_gate(struct job *job) {
    struct stream_timer *timer = &job->timer;
    OK(timer_arm(&timer, 1, true));
}

/* Speeds */

static void every_ordered_form_copies_at_memory_speed(void) {
    struct job job = local_job(KERNEL_copy);
    for (job.form = 0; job.form <= FORM_L2; job.form++) {
        if (job.form == FORM_LOAD) {
            continue; /* it takes its work from tickets, and not from its grid */
        }
        OK(job_launch(&job));
        job_fill(&job, ARRAY_Z, CONTENT_POISON);
        NEAR(2 * job_gbps(&job), expected);
        CHECK(job_compare(&job).wrong == 0);
    }
}

static void tiny_passes_have_a_floor(void) {
    struct job job = local_job(KERNEL_read);
    job.args.work.segment[0].count = 2;
    job.rows = 3;
    NEAR(jobs_time(&job, 1), 3 * 20e-6);
}

static void uploads_together(void) {
    struct job jobs[JOBS];
    for (int gpu = 0; gpu < JOBS; gpu++) {
        jobs[gpu] = job_create(gpu, KERNEL_memcpy, pinned(), on_gpu(gpu));
    }
    NEAR(JOBS * 1e-9 * BYTES / jobs_time(jobs, JOBS), expected);
}

static void peers_both_ways(void) {
    enable_peer(0, 1);
    enable_peer(1, 0);
    struct job jobs[] = {job_create(0, KERNEL_read, on_gpu(1), NULL),
                         job_create(1, KERNEL_read, on_gpu(0), NULL)};
    NEAR(BYTES * 1e-9 / jobs_time(jobs, 2), expected);
}

static void peer_copy_is_staged_until_enabled(void) {
    struct job job = job_create(0, KERNEL_memcpy, on_gpu(0), on_gpu(1));
    NEAR(job_gbps(&job), 0.2);
    enable_peer(0, 1);
    NEAR(job_gbps(&job), expected);
}

static void pageable_copies_share_a_link(void) {
    struct job jobs[] = {job_create(0, KERNEL_memcpy, pageable, on_gpu(0)),
                         job_create(0, KERNEL_memcpy, pageable, on_gpu(0))};
    struct stream_timer *timers[] = {&jobs[0].timer, &jobs[1].timer};
    double seconds = 0;
    OK(cudaDeviceSynchronize());
    OK(timer_arm(timers, 2, false));
    OK(job_launch(&jobs[0]));
    OK(job_launch(&jobs[1]));
    OK(timer_read(timers, 2, &seconds));
    NEAR(BYTES * 1e-9 / jobs[0].timer.seconds, 0.1);
}

static void chase_waits_for_each_hop(void) {
    struct job job = local_job(KERNEL_read);
    void **nodes = pinned();
    nodes[0] = (void *)&nodes[1];
    nodes[1] = (void *)&nodes[0];
    struct gpu_args args = {.chase = {job.args.work.tally, (void *)nodes, 1}};
    struct stream_timer *timer = &job.timer;
    const dim3 one = {1, 1, 1};
    double seconds = 0;
    OK(timer_arm(&timer, 1, false));
    OK(cudaLaunchKernel(gpu_helper(HELPER_CHASE), one, one, (void *[]){&args}, 0, timer->stream));
    OK(timer_read(&timer, 1, &seconds));
    NEAR(seconds / HOPS_PER_PASS, 2000e-9);
    CHECK(job_tally(&job).chase_end == (void *)&nodes[(HOPS_PER_PASS + (int)expected) % 2]);
}

static void gate_expires(void) {
    struct job job = local_job(KERNEL_read);
    CHECK(isnan(jobs_time(&job, 1)));
    NEAR(job_gbps(&job), 1.0);
}

/* Managed memory */

static void pages_follow_their_user(void) {
    volatile char *data = managed(BYTES);
    memset((char *)data, 1, BYTES);
    NEAR(read_gbps((char *)data), 0.2);
    NEAR(read_gbps((char *)data), 1.0);
    CHECK(data[BYTES - 1] == 1);
    CHECK(sim_stats.migrated_to_gpu_bytes == BYTES && sim_stats.migrated_to_host_bytes == 64 << 10);
}

static void host_threads_fault_each_page_once(void) {
    double *data = managed(BYTES);
    struct job job = job_create(0, KERNEL_copy, data, data);
    job_fill(&job, ARRAY_A, CONTENT_INITIAL);
    int wrong = 0;
#pragma omp parallel for num_threads(4) schedule(static, 8) reduction(+ : wrong)
    for (uint64_t i = 0; i < COUNT; i++) {
        wrong += data[i]++ != initial_value(ARRAY_A, i);
    }
    CHECK(wrong == 0 && sim_stats.migrated_to_host_bytes == BYTES);
}

static void advice_keeps_pages_at_home(void) {
    void *data = managed(BYTES);
    advise(data, (enum cudaMemoryAdvise)expected, expected == cudaMemAdviseSetAccessedBy ? 0 : CPU);
    place(data, BYTES, CPU);
    NEAR(read_gbps(data), 0.2);
    NEAR(read_gbps(data), 0.2);
    CHECK(sim_stats.migrated_to_gpu_bytes == 0);
}

static void read_mostly_duplicates_until_a_write(void) {
    volatile char *data = managed(BYTES);
    place((char *)data, BYTES, CPU);
    advise((char *)data, cudaMemAdviseSetReadMostly, CPU);
    read_gbps((char *)data);
    data[1] = data[0];
    read_gbps((char *)data);
    CHECK(sim_stats.migrated_to_host_bytes == 0);
    CHECK(sim_stats.migrated_to_gpu_bytes == BYTES + (64 << 10));
}

static void a_full_gpu_evicts(void) {
    const size_t bytes = 3 * (size_t)BYTES;
    place(managed(bytes), bytes, 0);
    CHECK(sim_stats.evicted_bytes == BYTES && sim_stats.peak_device_bytes == bytes - BYTES);
    on_gpu(0);
    CHECK(sim_stats.migrated_to_host_bytes == bytes - BYTES);
}

static void prefetch_moves_pages(void) {
    void *data = managed(BYTES);
    place(data, BYTES, CPU);
    NEAR(read_gbps(data), expected);
}

/* Errors */

static void refuses_what_cuda_refuses(void) {
    struct job job = local_job(KERNEL_read);
    struct job other = job_create(1, KERNEL_read, NULL, NULL);
    float milliseconds = 0;
    void *data = NULL;
    CHECK(cudaEventRecord(job.timer.start, other.timer.stream) == cudaErrorInvalidResourceHandle);
    CHECK(cudaEventElapsedTime(&milliseconds, job.timer.start, job.timer.end) ==
          cudaErrorInvalidResourceHandle);
    CHECK(cudaMalloc(&data, 64 << 20) == cudaErrorMemoryAllocation);
    CHECK(cudaDeviceDisablePeerAccess(0) == cudaErrorPeerAccessNotEnabled);
    CHECK(cudaDeviceEnablePeerAccess(2, 0) == cudaErrorInvalidDevice);
    enable_peer(1, 0);
    CHECK(cudaDeviceEnablePeerAccess(0, 0) == cudaErrorPeerAccessAlreadyEnabled);
    CHECK(cudaGetLastError() == cudaErrorPeerAccessAlreadyEnabled);
    OK(cudaGetLastError());
    CHECK(cudaFree(pinned()) == cudaErrorInvalidValue);
    CHECK(cudaMemcpy(pageable, on_gpu(0), BYTES + 1, cudaMemcpyDefault) == cudaErrorInvalidValue);
    OK(cudaHostRegister(pageable, BYTES, 0));
    CHECK(cudaHostRegister(pageable + 1, 1, 0) == cudaErrorHostMemoryAlreadyRegistered);
    job.rows = 1 << 16;
    CHECK(job_launch(&job) == cudaErrorInvalidConfiguration);
}

static void starts_with_error(void) {
    CHECK(cudaSetDevice(0) == (cudaError_t)expected);
}

static void sees_one_gpu(void) {
    struct cudaDeviceProp properties;
    int count = 0;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&properties, 0));
    CHECK(count == 1 && properties.pciBusID == expected);
}

static void work_ends_with_error(void) {
    enable_peer(0, 1);
    struct job job = job_create(0, KERNEL_read, on_gpu(1), NULL);
    const cudaError_t status = job_launch(&job);
    CHECK((status != cudaSuccess ? status : cudaDeviceSynchronize()) == (cudaError_t)expected);
}

static void allocation_fails(void) {
    void *data = NULL;
    CHECK(cudaMalloc(&data, BYTES) == cudaErrorMemoryAllocation);
    on_gpu(1);
}

/* Faults */

static void output_is_wrong(void) {
    enable_peer(0, 1);
    const int kernels[] = {KERNEL_copy, KERNEL_memcpy};
    for (int i = 0; i < 2; i++) {
        struct job job = job_create(0, kernels[i], on_gpu(0), on_gpu(1));
        job_fill(&job, ARRAY_A, CONTENT_INITIAL);
        jobs_time(&job, 1);
        job_fill(&job, ARRAY_Z, CONTENT_POISON);
        jobs_time(&job, 1);
        const struct comparison found = job_compare(&job);
        CHECK(found.wrong == expected && found.first_wrong == COUNT - expected);
    }
}

static void sum_is_off(void) {
    struct job job = local_job(KERNEL_read);
    jobs_time(&job, 1);
    const struct gpu_tally tally = job_tally(&job);
    double excess = 0;
    for (int i = 0; i < SUM_SLOTS * SUM_SLOT_PITCH; i++) {
        excess += tally.sums[i];
    }
    for (uint64_t i = 0; i < COUNT; i++) {
        excess -= initial_value(ARRAY_A, i);
    }
    CHECK(excess == expected || (isnan(excess) && isnan(expected)));
}

static void passes_that_ran(void) {
    struct job job = local_job(KERNEL_read);
    job.rows = 3;
    jobs_time(&job, 1);
    OK(job_launch(&job));
    CHECK(job_tally(&job).passes == expected);
}

static void second_sample_after_poison_is_slow(void) {
    struct job job = local_job(KERNEL_write);
    NEAR(job_gbps(&job), 1.0);
    job_fill(&job, ARRAY_Z, CONTENT_POISON);
    NEAR(job_gbps(&job), 1.0);
    NEAR(job_gbps(&job), 0.5);
    NEAR(job_gbps(&job), 1.0);
}

static void kept_lines_stay_until_reset(void) {
    struct job job = local_job(KERNEL_read);
    job.args.work.keep = 1;
    jobs_time(&job, 1);
    job.args.work.keep = 0;
    jobs_time(&job, 1);
    OK(cudaCtxResetPersistingL2Cache());
    jobs_time(&job, 1);
    CHECK(sim_stats.keep_loads == BYTES / VECTOR_BYTES && sim_stats.normal_work_after_keep == 1);
}

static void nvml_sees_the_load(void) {
    struct job job = local_job(KERNEL_read);
    nvml_handle device = NULL;
    unsigned idle = 0;
    unsigned loaded = 0;
    CHECK(nvmlInit_v2() == NVML_SUCCESS);
    CHECK(nvmlDeviceGetHandleByPciBusId_v2("0000:e3:00.0", &device) == NVML_SUCCESS);
    CHECK(nvmlDeviceGetCurrPcieLinkGeneration(device, &idle) == NVML_SUCCESS);
    OK(job_launch(&job));
    CHECK(nvmlDeviceGetCurrPcieLinkGeneration(device, &loaded) == NVML_SUCCESS);
    CHECK(idle == 1 && loaded == 4);
    CHECK(nvmlDeviceResetGpuLockedClocks(device) == expected);
}

/* Violations */

static void reads_pageable(void) {
    NEAR(read_gbps(pageable), 1); /* the pages have moved to the GPU */
}

static void reads_a_peer(void) {
    read_gbps(on_gpu(1));
}

static void reads_at_an_offset(void) {
    read_gbps((char *)on_gpu(0) + (int)expected);
}

static void reads_freed_memory(void) {
    void *data = on_gpu(0);
    OK(cudaFree(data));
    read_gbps(data);
}

static void host_reads_device_memory(void) {
    CHECK(*(volatile char *)on_gpu(0) == 0);
}

static void host_writes_managed_during_a_kernel(void) {
    volatile char *data = managed(BYTES);
    struct job job = local_job(KERNEL_read);
    data[0] = 1;
    OK(job_launch(&job));
    data[0] = 2;
}

static void stages(void) {
    struct job job = local_job(KERNEL_read);
    job.form = FORM_STAGED;
    job.args.work.tile_vectors *= (uint32_t)expected;
    OK(job_launch(&job));
    OK(cudaDeviceSynchronize());
}

static void waits_behind_the_gate(void) {
    struct job job = local_job(KERNEL_read);
    close_gate(&job);
    OK(cudaStreamSynchronize(job.timer.stream));
}

static void launches_behind_the_gate(void) {
    struct job job = local_job(KERNEL_read);
    close_gate(&job);
    job.form = (int)expected;
    for (int i = 0; i < 3; i++) {
        OK(job_launch(&job));
    }
}

/* Graphs, dependent launches and the host's time */

static void begin_capture(const struct job *job) {
    OK(cudaStreamBeginCapture(job->timer.stream, cudaStreamCaptureModeThreadLocal));
}

static cudaGraphExec_t end_capture(const struct job *job) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    OK(cudaStreamEndCapture(job->timer.stream, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphDestroy(graph));
    return executable;
}

static struct job tiny_job(void) {
    struct job job = local_job(KERNEL_read);
    job.args.work.segment[0].count = 2;
    return job;
}

/* Of three launches, or else of a graph, with no gate. */
static double ungated_seconds(struct job *job, cudaGraphExec_t graph) {
    struct stream_timer *timer = &job->timer;
    double seconds = 0;
    OK(cudaStreamSynchronize(timer->stream));
    OK(timer_arm(&timer, 1, false));
    for (int i = 0; i < (graph != NULL ? 1 : 3); i++) {
        OK(graph != NULL ? cudaGraphLaunch(graph, timer->stream) : job_launch(job));
    }
    OK(timer_read(&timer, 1, &seconds));
    return seconds;
}

static void a_graph_is_one_call_once_uploaded(void) {
    struct job job = tiny_job();
    NEAR(jobs_time(&job, 1), 20e-6);
    NEAR(ungated_seconds(&job, NULL), 3 * 100e-6 + 20e-6);
    begin_capture(&job);
    for (int i = 0; i < 3; i++) {
        OK(job_launch(&job));
    }
    cudaGraphExec_t graph = end_capture(&job);
    CHECK(job_tally(&job).passes == 4);
    NEAR(ungated_seconds(&job, graph), 3 * 100e-6 + expected * 20e-6);
    NEAR(ungated_seconds(&job, graph), 100e-6 + expected * 20e-6);
    CHECK(job_tally(&job).passes == 4 + 2 * expected);
}

static void event_nodes_bind_at_each_launch(void) {
    struct job slow = local_job(KERNEL_read);
    struct job job = tiny_job();
    begin_capture(&job);
    OK(cudaStreamWaitEvent(job.timer.stream, slow.timer.end, cudaEventWaitExternal));
    OK(cudaEventRecordWithFlags(job.timer.end, job.timer.stream, cudaEventRecordExternal));
    cudaGraphExec_t graph = end_capture(&job);
    float milliseconds = 0;
    OK(cudaEventRecord(slow.timer.start, slow.timer.stream));
    CHECK(cudaEventElapsedTime(&milliseconds, slow.timer.start, job.timer.end) != cudaSuccess);
    OK(job_launch(&slow));
    OK(cudaEventRecord(slow.timer.end, slow.timer.stream));
    OK(cudaGraphLaunch(graph, job.timer.stream));
    OK(cudaEventSynchronize(job.timer.end));
    OK(cudaEventElapsedTime(&milliseconds, slow.timer.start, job.timer.end));
    NEAR(milliseconds, BYTES * 1e-6);
}

static void a_capture_refuses_to_wait(void) {
    struct job job = tiny_job();
    cudaGraph_t graph = NULL;
    CHECK(cudaStreamBeginCapture(NULL, cudaStreamCaptureModeGlobal) != cudaSuccess);
    begin_capture(&job);
    CHECK(cudaStreamSynchronize(job.timer.stream) == cudaErrorStreamCaptureUnsupported);
    CHECK(cudaStreamEndCapture(job.timer.stream, &graph) == cudaErrorStreamCaptureInvalidated);
    begin_capture(&job);
    CHECK(cudaStreamWaitEvent(job.timer.stream, job.timer.end, 0) ==
          cudaErrorStreamCaptureIsolation);
    CHECK(cudaStreamEndCapture(job.timer.stream, &graph) != cudaSuccess && graph == NULL);
}

static void captures_a_plain_record(void) {
    struct job job = tiny_job();
    begin_capture(&job);
    OK(cudaEventRecord(job.timer.end, job.timer.stream));
}

static void allocates_during_a_capture(void) {
    struct job job = tiny_job();
    begin_capture(&job);
    (void)on_gpu(0);
}

static void replays_a_copy_of_freed_memory(void) {
    void *data = on_gpu(0);
    struct job job = job_create(0, KERNEL_memcpy, expected == 0 ? data : pageable, on_gpu(0));
    begin_capture(&job);
    OK(job_launch(&job));
    cudaGraphExec_t graph = end_capture(&job);
    OK(cudaFree(data));
    OK(cudaGraphLaunch(graph, job.timer.stream));
}

static void launches_a_plain_kernel_as_dependent(void) {
    struct job job = tiny_job();
    cudaLaunchAttribute early = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                 .val.programmaticStreamSerializationAllowed = 1};
    const cudaLaunchConfig_t config = {{1, 1, 1}, {1, 1, 1}, 0, job.timer.stream, &early, 1};
    OK(cudaLaunchKernelExC(&config, gpu_kernel(KERNEL_read, TYPE_DOUBLE, FORM_TILE, START_PLAIN),
                           (void *[]){&job.args}));
    OK(cudaDeviceSynchronize());
}

static void exits_holding_memory(void) {
    struct stream_timer timer;
    OK(stream_timer_create(&timer, 0));
    if (expected == 0) {
        stream_timer_destroy(&timer);
    }
    exit(0);
}

static void two_processes(void) {
    share_between_processes((enum ipc_conduct)expected);
}

#define PASSES(run, settings, expected) \
    { #run " " settings, run, settings, expected, 0, "" }
#define ENDS(status, run, settings, expected, message) \
    { #run " " settings, run, settings, expected, status, message }
#define VIOLATES(...) ENDS(EXIT_VIOLATION, __VA_ARGS__)

static const struct scenario scenarios[] = {
    PASSES(every_ordered_form_copies_at_memory_speed, "", 1.0),
    PASSES(every_ordered_form_copies_at_memory_speed, "SIM_SLOW_GPU=0 SIM_SLOW_FACTOR=0.85", 0.85),
    PASSES(tiny_passes_have_a_floor, "", 0),
    PASSES(uploads_together, "", 0.8),
    PASSES(uploads_together, "SIM_UPLINK_GBPS=0.3", 0.3),
    PASSES(peers_both_ways, "", 0.5),
    PASSES(peers_both_ways, "SIM_NVLINK=direct SIM_PEER_GBPS=0.4", 0.4),
    PASSES(peers_both_ways, "SIM_NVLINK=none", 0.2),
    PASSES(peer_copy_is_staged_until_enabled, "", 0.5),
    PASSES(peer_copy_is_staged_until_enabled, "SIM_FAULT=ignore-peer-enable", 0.2),
    PASSES(pageable_copies_share_a_link, "", 0),
    PASSES(chase_waits_for_each_hop, "", 0),
    PASSES(chase_waits_for_each_hop, "SIM_FAULT=skip", 1),
    PASSES(gate_expires, "CUDA_LAUNCH_BLOCKING=1", 0),
    PASSES(gate_expires, "SIM_FEATURES=profiler", 0),

    PASSES(pages_follow_their_user, "", 0),
    PASSES(host_threads_fault_each_page_once, "", 0),
    PASSES(advice_keeps_pages_at_home, "", cudaMemAdviseSetAccessedBy),
    PASSES(advice_keeps_pages_at_home, "", cudaMemAdviseSetPreferredLocation),
    PASSES(read_mostly_duplicates_until_a_write, "", 0),
    PASSES(a_full_gpu_evicts, "SIM_MEMORY=3M SIM_USED_MEMORY=1M", 0),
    PASSES(prefetch_moves_pages, "", 0.2),
    PASSES(prefetch_moves_pages, "SIM_FAULT=ignore-prefetch", 1.0),

    PASSES(refuses_what_cuda_refuses, "SIM_PEERS=0-1,2-3", 0),
    PASSES(starts_with_error, "SIM_START=no-driver", cudaErrorInsufficientDriver),
    PASSES(starts_with_error, "SIM_START=not-ready", cudaErrorSystemNotReady),
    PASSES(starts_with_error, "SIM_BUSY_GPU=0", cudaErrorDevicesUnavailable),
    PASSES(starts_with_error, "CUDA_VISIBLE_DEVICES=", cudaErrorNoDevice),
    PASSES(sees_one_gpu, "CUDA_VISIBLE_DEVICES=2,9,1", 0xe3),
    PASSES(sees_one_gpu, "CUDA_VISIBLE_DEVICES=GPU-e1e1e1e1-e1e1-e1e1-e1e1-e1e1e1e1e1e1", 0xe2),
    PASSES(work_ends_with_error, "SIM_FAULT=refuse-launch", cudaErrorLaunchOutOfResources),
    PASSES(work_ends_with_error, "SIM_FAULT=crash", cudaErrorLaunchFailure),
    PASSES(work_ends_with_error, "SIM_FAULT=crash SIM_FAULT_GPU=1", cudaSuccess),
    PASSES(work_ends_with_error, "SIM_FAULT=ignore-peer-enable", cudaErrorIllegalAddress),
    PASSES(work_ends_with_error, "SIM_WATCHDOG_S=0.001", cudaErrorLaunchTimeout),
    PASSES(allocation_fails, "SIM_FAULT=refuse-allocation SIM_FAULT_COUNT=1", 0),

    PASSES(output_is_wrong, "SIM_FAULT=corrupt", 1),
    PASSES(output_is_wrong, "SIM_FAULT=skip", 1),
    PASSES(output_is_wrong, "SIM_FAULT=nan", 1),
    PASSES(output_is_wrong, "SIM_FAULT=idle-after-poison", COUNT),
    PASSES(output_is_wrong, "SIM_FAULT=drop-peer-writes", COUNT),
    PASSES(sum_is_off, "", 0),
    PASSES(sum_is_off, "SIM_FAULT=corrupt", 1),
    PASSES(sum_is_off, "SIM_FAULT=skip SIM_FAULT_INDEX=0", -40),
    PASSES(sum_is_off, "SIM_FAULT=nan", NAN),
    PASSES(passes_that_ran, "", 6),
    PASSES(passes_that_ran, "SIM_FAULT=drop-pass", 4),
    PASSES(passes_that_ran, "SIM_FAULT=drop-launch SIM_FAULT_COUNT=1", 3),
    PASSES(passes_that_ran, "SIM_FAULT=idle SIM_FAULT_FROM=2", 3),
    PASSES(second_sample_after_poison_is_slow,
           "SIM_FAULT=slow-samples SIM_FAULT_FROM=2 SIM_FAULT_COUNT=1", 0),
    PASSES(kept_lines_stay_until_reset, "", 0),
    PASSES(nvml_sees_the_load, "CUDA_VISIBLE_DEVICES=2 SIM_PCIE_GEN=4", NVML_SUCCESS),
    PASSES(nvml_sees_the_load, "CUDA_VISIBLE_DEVICES=2 SIM_PCIE_GEN=4 SIM_NVML=no-permission",
           NVML_NO_PERMISSION),

    PASSES(reads_pageable, "SIM_FEATURES=pageable", 0),
    VIOLATES(reads_pageable, "", 0, "pageable"),
    VIOLATES(reads_a_peer, "", 0, "peer access is not enabled"),
    VIOLATES(reads_at_an_offset, "", 8, "misaligned"),
    VIOLATES(reads_at_an_offset, "", 16, "out of bounds"),
    VIOLATES(reads_freed_memory, "", 0, "freed"),
    VIOLATES(host_reads_device_memory, "", 0, "the host touched device memory"),
    PASSES(host_writes_managed_during_a_kernel, "", 0),
    VIOLATES(host_writes_managed_during_a_kernel, "SIM_FEATURES=no-concurrent-managed", 0,
             "during a kernel"),
    VIOLATES(stages, "SIM_CAPABILITY=8.6", 1, "below compute capability 9.0"),
    VIOLATES(stages, "", 2, "beyond the dynamic shared memory"),
    VIOLATES(waits_behind_the_gate, "", 0, "cudaStreamSynchronize blocks behind a closed gate"),
    VIOLATES(launches_behind_the_gate, "", FORM_LOOP, "first load"),
    PASSES(launches_behind_the_gate, "SIM_GATE_LIMIT=3", FORM_TILE),
    VIOLATES(launches_behind_the_gate, "SIM_GATE_LIMIT=2", FORM_TILE, "more than 2 launches"),
    PASSES(a_graph_is_one_call_once_uploaded, "SIM_CALL_US=100", 3),
    PASSES(a_graph_is_one_call_once_uploaded, "SIM_CALL_US=100 SIM_FAULT=drop-node", 2),
    PASSES(event_nodes_bind_at_each_launch, "", 0),
    PASSES(a_capture_refuses_to_wait, "", 0),
    VIOLATES(captures_a_plain_record, "", 0, "unless it is external"),
    VIOLATES(allocates_during_a_capture, "", 0, "its thread is capturing"),
    VIOLATES(replays_a_copy_of_freed_memory, "", 0, "memory that was freed"),
    VIOLATES(replays_a_copy_of_freed_memory, "", 1, "pageable"),
    VIOLATES(launches_a_plain_kernel_as_dependent, "", 0, "has not waited"),
    VIOLATES(launches_a_plain_kernel_as_dependent, "SIM_CAPABILITY=8.9", 0, "below compute"),
    PASSES(two_processes, "", IPC_IN_ORDER),
    PASSES(two_processes, "", IPC_OPENS_OWN_HANDLES),
    ENDS(1, two_processes, "SIM_FAULT=drop-peer-writes", IPC_IN_ORDER, "wrong == 0"),
    ENDS(1, two_processes, "SIM_PEERS=none", IPC_IN_ORDER, "cudaIpcOpenMemHandle"),
    VIOLATES(two_processes, "", IPC_FREES_WHILE_MAPPED, "memory that another process has mapped"),
    VIOLATES(two_processes, "", IPC_OPENS_AFTER_FREE, "cudaIpcOpenMemHandle opened a handle after"),
    VIOLATES(two_processes, "", IPC_WAITS_AFTER_DESTROY, "cudaEventSynchronize used an import"),
    VIOLATES(two_processes, "", IPC_USES_ANOTHER_GPU, "mapped for another GPU"),
    VIOLATES(two_processes, "", IPC_EXITS_WHILE_MAPPED, "cudaIpcCloseMemHandle used an import"),
    PASSES(exits_holding_memory, "", 0),
    VIOLATES(exits_holding_memory, "", 1, "leaked 1 allocations, 0 registrations, 1 streams"),
    ENDS(EXIT_BAD_SETTING, starts_with_error, "SIM_GPU=2", 0, "unknown setting SIM_GPU=2"),
    ENDS(EXIT_BAD_SETTING, starts_with_error, "SIM_GPUS=2x", 0, "bad setting SIM_GPUS=2x"),
    ENDS(EXIT_BAD_SETTING, starts_with_error, "SIM_FAULT=nans", 0, "bad setting SIM_FAULT=nans"),
};
enum { SCENARIO_COUNT = sizeof scenarios / sizeof scenarios[0] };

static _Noreturn void play(const struct scenario *scenario) {
    static char settings[256];
    char *rest = NULL;
    (void)snprintf(settings, sizeof settings, "%s", scenario->settings);
    /* cmocka's handlers would carry on with the other tests in this process. */
    const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
    for (size_t i = 0; i < sizeof crashes / sizeof crashes[0]; i++) {
        (void)signal(crashes[i], SIG_DFL);
    }
    alarm(TIMEOUT_SECONDS);
    clearenv();
    for (char *one = strtok_r(settings, " ", &rest); one != NULL;
         one = strtok_r(NULL, " ", &rest)) {
        putenv(one);
    }
    expected = scenario->expected;
    scenario->run();
    _exit(0);
}

static void run_scenario(void **state) {
    const struct scenario *scenario = *state;
    FILE *errors = tmpfile();
    assert_non_null(errors);
    (void)fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        play(scenario);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    char output[4096] = "";
    assert_true(pread(fileno(errors), output, sizeof output - 1, 0) >= 0);
    (void)fclose(errors);
    if (!WIFEXITED(status) || WEXITSTATUS(status) != scenario->status ||
        strstr(output, scenario->message) == NULL) {
        fail_msg("wait status 0x%x: %s", (unsigned)status, output);
    }
}

int main(void) {
    struct CMUnitTest tests[SCENARIO_COUNT];
    for (int i = 0; i < SCENARIO_COUNT; i++) {
        tests[i] = (struct CMUnitTest){.name = scenarios[i].name,
                                       .test_func = run_scenario,
                                       .initial_state = (void *)&scenarios[i]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
