/* The GPU executor. */
#include "cuda/copies.h"
#include "cuda/memory.h"
#include "cuda/peers.h"
#include "cuda/submit.h"
#include "machine/pci/pci.h"

#include <math.h>
#include <stdlib.h>

enum { L2_LINE_BYTES = 128, MAX_STREAMS = MAX_JOBS * MAX_SEGMENTS };

/* What one thread moves in a second at the least. */
static const double thread_bytes_per_second = 8e6;

struct gpu_state {
    struct submission work[MAX_SEGMENTS];
    int stream_count;
    struct launch launch;
    struct gpu_tally *tally;
    struct peer_grants peers;
};

struct streams {
    struct submission *work[MAX_STREAMS];
    struct stream_timer *timers[MAX_STREAMS];
    int count;
    bool gated;    /* if not, nothing is queued before `start` */
    bool threaded; /* each is fed by a thread of its own */
};

static void gather(const struct batch *batch, struct streams *streams) {
    streams->count = 0;
    bool blocks = false;
    for (int j = 0; j < batch->count; j++) {
        struct gpu_state *state = batch->at[j]->task->state;
        blocks |= may_block(batch->at[j]->task->job);
        for (int i = 0; i < state->stream_count; i++) {
            streams->work[streams->count] = &state->work[i];
            streams->timers[streams->count++] = &state->work[i].timer;
        }
    }
    const struct job *job = batch->at[0]->task->job;
    streams->gated = timer_can_gate() && !blocks && !counts_host_time(job);
    /* With no gate, one thread would run the jobs in turn, and the CPU's last of all. */
    streams->threaded = blocks || (!streams->gated && streams->count > 1) ||
                        (counts_host_time(job) && job->cpu_runners > 0);
}

/* The most that a launch shape from the command line is sure to move in a second. */
static double shape_bytes_per_second(const struct job *job) {
    const double block =
        job->asked[AXIS_BLOCK_SIZE] > 0 ? (double)job->asked[AXIS_BLOCK_SIZE] : 512;
    return job->asked[AXIS_BLOCKS] > 0
               ? (double)job->asked[AXIS_BLOCKS] * block * thread_bytes_per_second
               : INFINITY;
}

/* The runtime does not tell an L1's size, but shared memory can take nearly all of it. */
static uint64_t l1_bytes(const struct job *job) {
    const struct cudaDeviceProp *properties = gpu_properties(job->on.index);
    const int64_t blocks = !is_tuned(job->kernel)        ? !uses_copy_engine(job)
                           : job->asked[AXIS_BLOCKS] > 0 ? job->asked[AXIS_BLOCKS]
                                                         : INT32_MAX;
    return MIN(blocks, properties->multiProcessorCount) * properties->sharedMemPerMultiprocessor;
}

/* WSL, the only system with a discrete GPU and no paging on demand, can page-lock under 1 GB in
 * all. The limit differs between its versions, so a size that was asked for is still tried. */
static uint64_t largest_default_bytes(const struct job *job) {
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    uint64_t pinned_arrays = 0;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        bool pinned = false;
        for (int segment = 0; segment < job->segments && has_array(job->kernel, array); segment++) {
            pinned |= job->memory[side_of(array)][segment] == &pinned_memory;
        }
        pinned_arrays += pinned;
    }
    const int jobs = job->machine->gpu_count * (job->jobs_on_processor + (job->partner != NULL));
    return gpu->pages_on_demand || gpu->shares_host_memory || pinned_arrays == 0
               ? 0
               : GIB / pinned_arrays / MAX(jobs, 1);
}

static bool check_launch(const struct job *job, struct error *error) {
    if (!launches_each_pass(job)) {
        return true;
    }
    if (!measures_rate(job)) {
        return POINTLESS(error, "%s is the time of a hop, so it takes only --launch fused",
                         job->kernel->name);
    }
    if (asked_level(job) == 1) {
        return POINTLESS(error, "each launch finds L1 empty, so --size L1 needs --launch fused");
    }
    return job->asked[AXIS_LAUNCH] != LAUNCH_GRAPH || !may_block(job) ||
           POINTLESS(error, "calls on pageable, staged or migrating memory may block the host, so "
                            "they are not put in a graph; try --launch stream");
}

static bool describe(struct job *job, struct error *error) {
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    const bool fast = !has_remote_array(job) && !gpu->shares_host_memory && measures_rate(job);
    uint64_t level_off = fast ? 4 * GIB : 512 * MIB;
    while (level_off > gpu->total_bytes / 16 ||
           (double)level_off > shape_bytes_per_second(job) / 64) {
        level_off /= 2;
    }
    job->processor = (struct processor){
        .oversubscribed = job->gpu_sharers > 1,
        .through_host = copies_through_host(job),
        .cache_bytes = {l1_bytes(job), gpu->cache_bytes},
        .last_cache_bytes = gpu->cache_bytes,
        .line_bytes = L2_LINE_BYTES,
        .largest_default_bytes = largest_default_bytes(job),
        .level_off_bytes = level_off,
    };
    if (job->is_load && job->asked[AXIS_BLOCKS] == 1) {
        return POINTLESS(error,
                         "measuring latency takes one block, so --load needs --blocks 2 or more");
    }
    if (job->is_load && gpu_properties(job->on.index)->multiProcessorCount < 2) {
        return UNAVAILABLE(error, "--load needs two SMs, and gpu%d has one", job->on.index);
    }
    FOR_EACH_BUFFER(job, array, segment) {
        if (job->asked[AXIS_BACKEND] == BACKEND_HOST && !uses_copy_engine(job) &&
            !is_gpu(place_of(job, side_of(array), segment)) &&
            !gpu_properties(job->on.index)->pageableMemoryAccess) {
            return UNAVAILABLE(
                error, "gpu%d cannot run kernels on ordinary host memory; try --backend pinned",
                job->on.index);
        }
    }
    return check_launch(job, error) && (!bounces(job) || bounce_describe(job, error));
}

static bool open_task(struct task *task, struct error *error) {
    const struct job *job = task->job;
    const double pass_bytes =
        (double)(touched_elements(job) * job->element_bytes) * array_count(job->kernel);
    if (job->machine->gpus[job->on.index].has_watchdog &&
        pass_bytes > shape_bytes_per_second(job)) {
        return UNAVAILABLE(error,
                           "so few threads could trip gpu%d's watchdog; use a smaller --size",
                           job->on.index);
    }
    struct gpu_state *state = task->state = calloc(1, sizeof *state);
    if (state == NULL) {
        return OUT_OF_MEMORY(error);
    }
    const bool copies = uses_copy_engine(job);
    while (state->stream_count < (copies ? job->segments : 1)) {
        const int segment = state->stream_count++;
        struct submission *submission = &state->work[segment];
        *submission =
            (struct submission){.launch = copies ? NULL : &state->launch, .segment = segment};
        if (!cuda_ok(stream_timer_create(&submission->timer, job->on.index), "creating a stream",
                     error)) {
            return false;
        }
    }
    return cuda_ok(cudaMalloc((void **)&state->tally, sizeof *state->tally),
                   "allocating device memory", error) &&
           (!bounces(job) || bounce_create(&state->work[0].bounce, job, error)) &&
           grant_peers(job, &state->peers, error);
}

/* Lines that one variant asked L2 to keep must not help or hinder the next, or the next case. MIG
 * sets none of L2 aside for such lines, and may refuse to reset them. */
static cudaError_t forget_kept_lines(const struct gpu_state *state, const struct gpu *gpu) {
    const cudaError_t status =
        state->launch.variant.keep ? cudaCtxResetPersistingL2Cache() : cudaSuccess;
    if (status == cudaErrorNotSupported || (status != cudaSuccess && is_mig_slice(gpu))) {
        (void)cudaGetLastError();
        return cudaSuccess;
    }
    return status;
}

static void close_task(struct task *task) {
    struct gpu_state *state = task->state;
    if (state == NULL) {
        return;
    }
    for (int i = 0; i < state->stream_count; i++) {
        submission_destroy(&state->work[i]);
    }
    (void)cudaSetDevice(task->job->on.index);
    (void)cudaFree(state->tally);
    revoke_peers(&state->peers);
    free(state);
}

static bool select_variant(const struct task *task, uint32_t *max_passes, struct error *error) {
    const struct job *job = task->job;
    struct gpu_state *state = task->state;
    for (int i = 0; i < state->stream_count; i++) {
        graph_destroy(&state->work[i].graph);
        if (is_scattered(job) && !pieces_select(&state->work[i].pieces, task, i, error)) {
            return false;
        }
    }
    /* A later pass would cover up a piece that is missing from an earlier one. */
    *max_passes = is_scattered(job) ? 1 : MIN(max_queued_passes(job), MAX_COPY_PASSES);
    return uses_copy_engine(job) ||
           (use_device(job->on.index, error) && hold_on_host(task, error) &&
            launch_select(&state->launch, task, max_passes, error));
}

/* After an error, nothing may stay behind a closed gate or be left running. */
static bool abandon(const struct streams *streams) {
    struct error ignored;
    double interval = 0;
    timer_open(streams->timers);
    (void)join_submitters(streams->work, streams->count, &ignored);
    (void)timer_read(streams->timers, streams->count, &interval);
    return false;
}

/* The sample of the job's twin or partner; its own if the batch has none. */
static const struct sample *twin_of(const struct batch *batch, const struct sample *sample) {
    const struct job *job = sample->task->job;
    const struct sample *other = sample_of(batch, job->twin != NULL ? job->twin : job->partner);
    return other != NULL ? other : sample;
}

static bool clear_tally(const struct task *task, struct error *error) {
    const char *const doing = "clearing the tally";
    const struct gpu_state *state = task->state;
    return use_device(task->job->on.index, error) &&
           cuda_ok(cudaMemsetAsync(state->tally, 0, sizeof *state->tally, NULL), doing, error) &&
           cuda_ok(cudaStreamSynchronize(NULL), doing, error);
}

static bool prepare(const struct batch *batch, struct error *error) {
    for (int j = 0; j < batch->count; j++) {
        const struct sample *sample = batch->at[j];
        struct gpu_state *state = sample->task->state;
        for (int i = 0; i < state->stream_count; i++) {
            struct submission *submission = &state->work[i];
            submission->sample = sample;
            submission->queued = 0;
            submission->wanted = submission->launch != NULL
                                     ? launch_prepare(submission->launch, sample,
                                                      twin_of(batch, sample), state->tally)
                                     : sample->request.passes;
        }
        if ((uses_copy_engine(sample->task->job) && !clear_witnesses(sample, error)) ||
            !clear_tally(sample->task, error)) {
            return false;
        }
    }
    struct streams streams;
    gather(batch, &streams);
    cudaEvent_t common_start = streams.count > 1 ? streams.timers[0]->start : NULL;
    for (int i = 0; i < streams.count; i++) {
        if (streams.work[i]->sample->task->job->asked[AXIS_LAUNCH] == LAUNCH_GRAPH &&
            !capture_sample(streams.work[i], common_start, error)) {
            return false;
        }
    }
    if (streams.threaded && !create_submitters(streams.work, streams.count, error)) {
        return false;
    }
    return !streams.gated ||
           (cuda_ok(timer_arm(streams.timers, streams.count, true), "timing", error) &&
            submit_in_turn(streams.work, streams.count, GATED_LAUNCHES - 1, error)) ||
           abandon(&streams);
}

static bool start(const struct batch *batch, struct error *error) {
    struct streams streams;
    gather(batch, &streams);
    if (!streams.gated &&
        !cuda_ok(timer_arm(streams.timers, streams.count, false), "timing", error)) {
        return abandon(&streams);
    }
    if (streams.threaded) {
        start_submitters(streams.work, streams.count);
        return true;
    }
    if (counts_host_time(batch->at[0]->task->job)) {
        return submit_timed(streams.work[0], error) || abandon(&streams);
    }
    timer_open(streams.timers);
    return submit_in_turn(streams.work, streams.count, UINT32_MAX, error) || abandon(&streams);
}

/* Waiting for the power to be renewed takes up to 0.14 s. That is worth it for streams through
 * large arrays in the GPU's memory, which draw the most, and too long for each row of a sweep. */
static void observe(const struct task *task, struct telemetry *telemetry) {
    const struct job *job = task->job;
    const struct gpu_state *state = task->state;
    const bool is_local = !has_remote_array(job) && job->asked[AXIS_BACKEND] != BACKEND_MANAGED;
    if (telemetry->is_read) {
        return; /* it is another job of the case that asks again */
    }
    await_submitter(&state->work[0]);
    const bool has_power =
        gpu_power_is_current(&job->machine->gpus[job->on.index], telemetry->loaded_since);
    telemetry->again = !has_power && is_local && !job->in_cache && array_bytes(job) >= 64 * MIB &&
                       measures_rate(job) && !is_random(job) && !is_loaded(job);
    if (!telemetry->again) {
        gpu_read_telemetry(job->machine, job->on.index, is_local && !uses_copy_engine(job),
                           telemetry);
        telemetry->power_w = has_power ? telemetry->power_w : NAN;
    }
}

static bool read_tally(const struct batch *batch, struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    struct gpu_state *state = sample->task->state;
    const bool beside_load =
        !job->is_load && job->partner != NULL && twin_of(batch, sample) != sample;
    if (beside_load || (state->launch.shares_grid && job->index_on_processor > 0)) {
        state = twin_of(batch, sample)->task->state;
    }
    struct gpu_tally tally;
    if (!use_device(job->on.index, error) ||
        !cuda_ok(cudaMemcpy(&tally, state->tally, sizeof tally, cudaMemcpyDefault),
                 "reading the tally", error) ||
        !cuda_ok(forget_kept_lines(state, &job->machine->gpus[job->on.index]),
                 "resetting the L2 cache", error)) {
        return false;
    }
    struct sample_result *result = &sample->result;
    result->ungated = !timer_can_gate() && !counts_host_time(job);
    for (int i = 0; i < state->stream_count; i++) {
        result->seconds = fmax(result->seconds, state->work[i].timer.seconds);
    }
    result->passes = state->work[0].launch != NULL ? tally.passes : state->work[0].queued;
    result->end = tally.chase_end;
    for (size_t slot = 0; slot < SUM_SLOTS; slot++) {
        result->sum += tally.sums[slot * SUM_SLOT_PITCH];
    }
    result->chaser = (int)tally.chaser_mark - 1;
    if (beside_load) {
        result->seconds = (double)tally.chase_ns * 1e-9;
    } else if (job->is_load) {
        read_load(&state->launch, sample, &tally);
    }
    return !uses_copy_engine(job) ||
           (check_witnesses(sample, error) &&
            (!bounces(job) || bounce_check(state->work[0].bounce, error)));
}

static bool finish(const struct batch *batch, double *interval, struct error *error) {
    struct streams streams;
    gather(batch, &streams);
    if (!join_submitters(streams.work, streams.count, error)) {
        return abandon(&streams);
    }
    bool ok = cuda_ok(timer_read(streams.timers, streams.count, interval), "running", error);
    for (int j = 0; j < batch->count && ok; j++) {
        ok = read_tally(batch, batch->at[j], error);
    }
    return ok;
}

static const struct executor gpu_executor = {
    .knows_variant = gpu_knows_variant,
    .describe = describe,
    .open = open_task,
    .close = close_task,
    .list_variants = gpu_list_variants,
    .select = select_variant,
    .prepare = prepare,
    .start = start,
    .finish = finish,
    .observe = observe,
};

void gpu_register(struct platform *platform) {
    platform->gpu = &gpu_executor;
    platform->gpu_free_bytes = device_free_bytes;
    platform->memory[BACKEND_DEVICE] = &device_memory;
    platform->memory[BACKEND_PINNED] = &pinned_memory;
    platform->memory[BACKEND_MANAGED] = &managed_memory;
    platform->borrowed_memory = &borrowed_memory;
    platform->lend = lend_memory;
}
