/* The GPU executor. */
#include "cuda/devices.h"
#include "cuda/peers.h"
#include "cuda/submit.h"
#include "cuda/telemetry.h"

#include <math.h>
#include <stdlib.h>

enum { L2_LINE_BYTES = 128, MAX_STREAMS = MAX_JOBS * MAX_PARTS };

/* What one thread moves in a second at the least. */
static const double thread_bytes_per_second = 8e6;

struct gpu_state {
    struct submission work[MAX_PARTS];
    int stream_count;
    struct launch launch;
    struct gpu_tally *tally;
    struct peer_grants peers;
};

struct group {
    struct submission *work[MAX_STREAMS];
    struct stream_timer *timers[MAX_STREAMS];
    int count;
    bool may_block;
    bool gated; /* if not, nothing is queued before `start` */
};

static void gather(struct job *const *jobs, int count, struct group *group) {
    group->count = 0;
    group->may_block = false;
    for (int j = 0; j < count; j++) {
        struct gpu_state *state = jobs[j]->state;
        group->may_block |= may_block(jobs[j]);
        for (int i = 0; i < state->stream_count; i++) {
            group->work[group->count] = &state->work[i];
            group->timers[group->count++] = &state->work[i].timer;
        }
    }
    group->gated = timer_can_gate() && !group->may_block;
}

/* The most that a typed launch shape is sure to move in a second. */
static double shape_bytes_per_second(const struct job *job) {
    const double block =
        job->asked[AXIS_BLOCK_SIZE] > 0 ? (double)job->asked[AXIS_BLOCK_SIZE] : 512;
    return job->asked[AXIS_BLOCKS] > 0
               ? (double)job->asked[AXIS_BLOCKS] * block * thread_bytes_per_second
               : INFINITY;
}

static bool describe(struct job *job, struct error *error) {
    const struct gpu *gpu = &job->machine->gpus[job->on.index];
    const bool fast =
        !has_remote_array(job) && !gpu->shares_host_memory && job->kernel->shape != SHAPE_LATENCY;
    uint64_t level_off = fast ? 4 * GIB : 512 * MIB;
    while (level_off > gpu->total_bytes / 16 ||
           (double)level_off > shape_bytes_per_second(job) / 64) {
        level_off /= 2;
    }
    job->processor = (struct processor){
        .name = gpu->name,
        .oversubscribed = job->gpu_sharers > 1,
        .staged = copy_is_staged(job),
        .cache_bytes = {0, gpu->cache_bytes},
        .last_cache_bytes = gpu->cache_bytes,
        .line_bytes = L2_LINE_BYTES,
        .level_off_bytes = level_off,
    };
    FOR_EACH_BUFFER(job, array, part) {
        if (job->asked[AXIS_BACKEND] == BACKEND_HOST && job->kernel->shape != SHAPE_MEMCPY &&
            !is_gpu(place_of(job, side_of(array), part)) &&
            !device_at(job->on.index)->properties.pageableMemoryAccess) {
            return UNAVAILABLE(
                error, "gpu%d cannot run kernels on ordinary host memory; try --backend pinned",
                job->on.index);
        }
    }
    return true;
}

static bool open_job(struct job *job, struct error *error) {
    const double pass_bytes =
        (double)(touched_elements(job) * job->element_bytes) * array_count(job->kernel);
    if (device_at(job->on.index)->has_watchdog && pass_bytes > shape_bytes_per_second(job)) {
        return UNAVAILABLE(error,
                           "so few threads could trip gpu%d's watchdog; use a smaller --size",
                           job->on.index);
    }
    struct gpu_state *state = job->state = calloc(1, sizeof *state);
    if (state == NULL) {
        return OUT_OF_MEMORY(error);
    }
    const bool copies = job->kernel->shape == SHAPE_MEMCPY;
    while (state->stream_count < (copies ? job->parts : 1)) {
        const int part = state->stream_count++;
        struct submission *submission = &state->work[part];
        *submission =
            (struct submission){.job = job, .launch = copies ? NULL : &state->launch, .part = part};
        if (!cuda_ok(stream_timer_create(&submission->timer, job->on.index), "creating a stream",
                     error)) {
            return false;
        }
    }
    return cuda_ok(cudaMalloc((void **)&state->tally, sizeof *state->tally),
                   "allocating device memory", error) &&
           grant_peers(job, &state->peers, error);
}

/* Lines that one variant asked L2 to keep must not help or hinder the next, or the next case. */
static cudaError_t forget_kept_lines(const struct gpu_state *state) {
    return state->launch.variant.keep ? cudaCtxResetPersistingL2Cache() : cudaSuccess;
}

static void close_job(struct job *job) {
    struct gpu_state *state = job->state;
    if (state == NULL) {
        return;
    }
    for (int i = 0; i < state->stream_count; i++) {
        stream_timer_destroy(&state->work[i].timer);
    }
    (void)cudaSetDevice(job->on.index);
    (void)cudaFree(state->tally);
    revoke_peers(&state->peers);
    free(state);
}

static bool select_variant(struct job *job, struct error *error) {
    struct gpu_state *state = job->state;
    job->max_passes = max_queued_passes(job);
    return job->kernel->shape == SHAPE_MEMCPY ||
           (use_device(job->on.index, error) && launch_select(&state->launch, job, error));
}

/* After an error, nothing may stay behind a closed gate or be left running. */
static bool abandon(const struct group *group) {
    struct error ignored;
    double interval = 0;
    timer_open(group->timers);
    (void)join_submitters(group->work, group->count, &ignored);
    (void)timer_read(group->timers, group->count, &interval);
    return false;
}

static bool prepare(struct job *const *jobs, int count, struct error *error) {
    for (int j = 0; j < count; j++) {
        struct gpu_state *state = jobs[j]->state;
        for (int i = 0; i < state->stream_count; i++) {
            struct submission *submission = &state->work[i];
            submission->queued = 0;
            submission->wanted = submission->launch != NULL
                                     ? launch_prepare(submission->launch, jobs[j], state->tally)
                                     : jobs[j]->run.passes;
        }
        if (!use_device(jobs[j]->on.index, error) ||
            !cuda_ok(
                cudaMemsetAsync(state->tally, 0, sizeof *state->tally, state->work[0].timer.stream),
                "clearing the tally", error)) {
            return false;
        }
    }
    struct group group;
    gather(jobs, count, &group);
    return !group.gated ||
           (cuda_ok(timer_arm(group.timers, group.count, true), "timing", error) &&
            submit_in_turn(group.work, group.count, GATED_LAUNCHES - 1, error)) ||
           abandon(&group);
}

static bool start(struct job *const *jobs, int count, struct error *error) {
    struct group group;
    gather(jobs, count, &group);
    if (!group.gated && !cuda_ok(timer_arm(group.timers, group.count, false), "timing", error)) {
        return abandon(&group);
    }
    /* A gate fails where launches block, and then one thread would run the jobs in turn. */
    if (group.may_block || (!group.gated && group.count > 1)) {
        return submit_from_threads(group.work, group.count, error) || abandon(&group);
    }
    timer_open(group.timers);
    return submit_in_turn(group.work, group.count, UINT32_MAX, error) || abandon(&group);
}

static bool read_tally(struct job *job, struct error *error) {
    const struct gpu_state *state = job->state;
    if (state->launch.shares_grid && job->half == 2) {
        state = job->twin->state;
    }
    struct gpu_tally tally;
    if (!use_device(job->on.index, error) ||
        !cuda_ok(cudaMemcpy(&tally, state->tally, sizeof tally, cudaMemcpyDefault),
                 "reading the tally", error) ||
        !cuda_ok(forget_kept_lines(state), "resetting the L2 cache", error)) {
        return false;
    }
    job->processor.ungated = !timer_can_gate();
    job->run.seconds = 0;
    for (int i = 0; i < state->stream_count; i++) {
        job->run.seconds = fmax(job->run.seconds, state->work[i].timer.seconds);
    }
    job->run.passes_done = state->work[0].launch != NULL ? tally.passes : state->work[0].queued;
    job->run.chase_end = tally.chase_end;
    for (size_t slot = 0; slot < SUM_SLOTS; slot++) {
        job->run.sum += tally.sums[slot * SUM_SLOT_PITCH];
    }
    return true;
}

static bool finish(struct job *const *jobs, int count, double *interval, struct error *error) {
    struct group group;
    gather(jobs, count, &group);
    if (!join_submitters(group.work, group.count, error)) {
        return abandon(&group);
    }
    bool ok = cuda_ok(timer_read(group.timers, group.count, interval), "running", error);
    for (int j = 0; j < count && ok; j++) {
        ok = read_tally(jobs[j], error);
    }
    return ok;
}

const struct executor gpu_executor = {
    .knows_variant = gpu_knows_variant,
    .describe = describe,
    .open = open_job,
    .close = close_job,
    .list_variants = gpu_list_variants,
    .select = select_variant,
    .prepare = prepare,
    .start = start,
    .finish = finish,
    .observe = read_telemetry,
};
