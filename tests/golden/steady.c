/* polystream-steady: the simulator, with everything that differs from run to run or from machine to
 * machine replaced through the linker's --wrap. The CPU's jobs do no work and take a time that
 * follows from their description, and the clock moves only by the time of samples. So its output is
 * the same anywhere and under any load, and none of its figures is a measurement. */
#include "kernels/verify.h"
#include "machine/topology.h"
#include "measure/measure.h"
#include "run/signals.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(cpu_register) __real_cpu_register, __wrap_cpu_register;
__typeof__(gpu_register) __real_gpu_register, __wrap_gpu_register;
__typeof__(cpu_discover) __real_cpu_discover, __wrap_cpu_discover;
__typeof__(check_results) __real_check_results, __wrap_check_results;
__typeof__(gpu_toolkit) __wrap_gpu_toolkit;
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_gethostname(char *name, size_t size);
time_t __wrap_time(time_t *copy);
const char __wrap_build_version[] = "X.Y.Z";
const char __wrap_build_commit[] = "commit";
const char __wrap_build_compiler[] = "compiler";
// NOLINTEND(bugprone-reserved-identifier)

/* Of one core in L1, L2, L3 and memory. */
static const double core_gbps[] = {200, 100, 30, 12};
static const double core_ns[] = {1, 4, 20, 100};
static const double distance_ns[DISTANCE_COUNT] = {[SAME_L2] = 15, 30, 60, 80, 140};
static const double node_gbps = 40;
static const double remote_factor = 1.6;
/* For what the host does between samples. */
static const double sample_overhead_seconds = 1e-3;

static struct platform real;
static struct executor cpu, gpu;
static struct memory_kind host;
static double virtual_seconds = 1;

/* From STEADY_SIGNAL_AT seconds on, the run has been asked to stop. */
static void spend(double seconds) {
    virtual_seconds += seconds + sample_overhead_seconds;
    const char *signal_at = getenv("STEADY_SIGNAL_AT");
    if (signal_at != NULL && virtual_seconds > 1 + strtod(signal_at, NULL)) {
        stop_signal = SIGTERM;
    }
}

/* STEADY_NODE_FACTORS=1,0.5 gives each NUMA node's memory that share of its speed. */
static double share_of_speed(struct place data) {
    char *list = getenv("STEADY_NODE_FACTORS");
    double share = 1;
    for (int node = 0; list != NULL && data.kind == PLACE_NUMA && node <= data.index; node++) {
        share = strtod(list, &list);
        list += *list == ',';
    }
    /* From STEADY_HALVES_AT seconds on, all of the host's memory has half its speed. */
    const char *step = getenv("STEADY_HALVES_AT");
    return step != NULL && virtual_seconds > 1 + strtod(step, NULL) ? share / 2 : share;
}

static double pass_seconds(const struct job *job) {
    int level = 0;
    while (level < COUNT_OF(core_gbps) - 1 &&
           footprint_bytes(job) > job->processor.cache_bytes[level]) {
        level++;
    }
    const struct place data = job->side[!has_side(job->kernel, SIDE_FROM)].at[0];
    if (is_between_cores(job->kernel)) {
        return job->kernel->kind->hops_per_pass / 1e9 *
               distance_ns[distance_between(find_core(job->on.index), find_core(data.index))];
    }
    const double factor = (are_apart(job->on, data) ? remote_factor : 1) / share_of_speed(data);
    if (!measures_rate(job)) {
        const double load = is_loaded(job) ? (double)job->asked[AXIS_LOAD_PERCENT] / 100 : 0;
        return factor * (1 + load * load) * job->kernel->kind->hops_per_pass * core_ns[level] / 1e9;
    }
    const bool in_memory = level == COUNT_OF(core_gbps) - 1;
    const int nodes =
        job->on.kind == PLACE_CPU && data.kind == PLACE_CPU ? job->machine->node_count : 1;
    const double gbps =
        fmin(core_gbps[level] * job->processor.threads, in_memory ? nodes * node_gbps : INFINITY);
    return factor * (double)job->kernel->kind->pass_bytes(job) / gbps / 1e9;
}

static bool do_nothing(const struct batch *batch, struct error *error) {
    (void)batch, (void)error;
    return true;
}

static void finish_load(const struct batch *batch, struct sample *load) {
    const struct job *job = load->task->job;
    if (load->request.mode == FINISH_LOAD) {
        const double so_far = load->task->evidence.progress;
        load->result.passes = (uint64_t)ceil(so_far);
        load->result.progress = ceil(so_far) - so_far;
        return;
    }
    load->result.seconds = sample_of(batch, job->partner)->result.seconds;
    load->result.progress = load->result.seconds *
                            (load->request.pace > 0 ? load->request.pace : 1 / pass_seconds(job));
}

/* Leaves each line at its last hop, as src/kernels/core_to_core.c would. */
static void finish_exchange(const struct sample *sample) {
    enum { LINES = 32, HOPS_ON_A_LINE = 128 };
    const struct job *job = sample->task->job;
    const struct buffer *lines = sample->task->array[ARRAY_A][0];
    const uint64_t visits = (lines->position + HANDSHAKE_PASSES + sample->request.passes) *
                            job->kernel->kind->hops_per_pass / HOPS_ON_A_LINE;
    for (uint64_t visit = visits - MIN(visits, LINES); visit < visits; visit++) {
        ((uint64_t *)lines->data)[visit % LINES * (touched_elements(job) / LINES * job->step)] =
            (visit + 1) * HOPS_ON_A_LINE;
    }
}

/* Loads follow their chases in a batch. */
static bool finish_on_cpu(const struct batch *batch, double *interval, struct error *error) {
    (void)error;
    *interval = 0;
    for (int j = 0; j < batch->count; j++) {
        struct sample *sample = batch->at[j];
        const struct task *task = sample->task;
        if (sample->request.mode != RUN_PASSES) {
            finish_load(batch, sample);
            continue;
        }
        sample->result.passes = sample->request.passes;
        sample->result.seconds = sample->request.passes * pass_seconds(task->job);
        if (is_between_cores(task->job->kernel)) {
            finish_exchange(sample);
        } else if (!measures_rate(task->job)) {
            const struct chase chase = chase_of(task);
            sample->result.end =
                chase_address(&chase, task->array[ARRAY_A][0]->position +
                                          sample->result.passes * (uint64_t)HOPS_PER_PASS);
        }
        *interval = fmax(*interval, sample->result.seconds);
    }
    spend(*interval);
    return true;
}

static bool finish_on_gpu(const struct batch *batch, double *interval, struct error *error) {
    const bool ok = real.gpu->finish(batch, interval, error);
    spend(fmax(*interval, 0));
    return ok;
}

/* The CPU's own variants depend on its vector instructions. */
static int list_on_cpu(const struct job *job, struct variant *variants) {
    (void)job;
    *variants = (struct variant){"steady"};
    return 1;
}

static bool select_on_cpu(const struct task *task, uint32_t *max_passes, struct error *error) {
    (void)task, (void)error;
    *max_passes = INT32_MAX;
    return true;
}

/* The simulator really moves every byte. With one variant and one pass, it can be given the speeds
 * of real hardware and still end soon. A chase must last long enough for its load to start. */
static int list_on_gpu(const struct job *job, struct variant *variants) {
    return MIN(real.gpu->list_variants(job, variants), 1);
}

static bool select_on_gpu(const struct task *task, uint32_t *max_passes, struct error *error) {
    const bool ok = real.gpu->select(task, max_passes, error);
    *max_passes = is_loaded(task->job) ? *max_passes : 1;
    return ok;
}

/* Where a thread feeds the GPU, the fake NVML's answer depends on how far that thread has come. */
static void observe_unless_fed(const struct task *task, struct telemetry *telemetry) {
    if (task->job->asked[AXIS_LAUNCH] == LAUNCH_FUSED && task->job->asked[AXIS_RANDOM] < 0 &&
        task->job->processor.threads == 0) {
        real.gpu->observe(task, telemetry);
    }
}

/* Whether a process gets huge pages is up to the machine that it runs on. */
static bool locate(struct buffer *buffer, const struct job *job, struct error *error) {
    (void)job, (void)error;
    buffer->page_bytes = 2 * MIB;
    return true;
}

static bool fill(struct buffer *buffer, const struct job *job, const struct pattern *pattern,
                 const struct chase *chase, struct error *error) {
    return !is_gpu(job->on) || real.memory[BACKEND_HOST]->fill(buffer, job, pattern, chase, error);
}

void __wrap_cpu_register(struct platform *platform) {
    __real_cpu_register(platform);
    cpu = *platform->cpu;
    cpu.list_variants = list_on_cpu;
    cpu.select = select_on_cpu;
    cpu.prepare = cpu.start = do_nothing;
    cpu.finish = finish_on_cpu;
    platform->cpu = &cpu;
    host = *(real.memory[BACKEND_HOST] = platform->memory[BACKEND_HOST]);
    host.fill = fill;
    host.locate = locate;
    platform->memory[BACKEND_HOST] = &host;
}

void __wrap_gpu_register(struct platform *platform) {
    static struct memory_kind pinned;
    __real_gpu_register(platform);
    gpu = *(real.gpu = platform->gpu);
    gpu.list_variants = list_on_gpu;
    gpu.select = select_on_gpu;
    gpu.finish = finish_on_gpu;
    gpu.observe = observe_unless_fed;
    platform->gpu = &gpu;
    pinned = *platform->memory[BACKEND_PINNED];
    pinned.locate = locate;
    platform->memory[BACKEND_PINNED] = &pinned;
}

bool __wrap_cpu_discover(struct machine *machine, struct error *error) {
    const bool ok = __real_cpu_discover(machine, error);
    SET_TEXT(machine->cpu_name, "Simulated CPU");
    SET_TEXT(machine->isas, "portable");
    return ok;
}

bool __wrap_check_results(struct task *task, struct error *error) {
    return !is_gpu(task->job->on) || __real_check_results(task, error);
}

const char *__wrap_gpu_toolkit(void) {
    return "toolkit";
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC) {
        return __real_clock_gettime(clock, time);
    }
    *time = (struct timespec){(time_t)virtual_seconds, (long)(1e9 * fmod(virtual_seconds, 1))};
    return 0;
}

int __wrap_gethostname(char *name, size_t size) {
    (void)snprintf(name, size, "node1");
    return 0;
}

time_t __wrap_time(time_t *copy) {
    const time_t start_of_2025 = 1735689600;
    if (copy != NULL) {
        *copy = start_of_2025;
    }
    return start_of_2025;
}
