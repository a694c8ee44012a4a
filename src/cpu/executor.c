/* The OpenMP executor. All CPU jobs of a case run and are timed inside one parallel region. */
#include "cpu/host_memory.h"
#include "cpu/pacer.h"
#include "cpu/team.h"
#include "cpu/workload.h"
#include "job/job.h"
#include "machine/host.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

/* What the threads of one job saw in one sample. */
struct thread_times {
    double first_start, last_end;
    double ends, on_core;   /* summed over the threads */
    double longest_on_core; /* of any thread */
};

struct cpu_state {
    struct workload workload;
    struct load *load; /* NULL unless the job is one */
    struct thread_times times;
    struct error prefetch_error;
};

static bool prefetches(const struct batch *batch) {
    bool any = false;
    for (int j = 0; j < batch->count; j++) {
        any |= batch->at[j]->task->job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH;
    }
    return any;
}

static void follow_pointers(const struct batch *batch, struct sample *sample, double *start,
                            double *end) {
    const struct job *job = sample->task->job;
    const struct sample *beside = sample_of(batch, job->partner);
    struct load *load = beside != NULL ? ((struct cpu_state *)beside->task->state)->load : NULL;
    if (load != NULL) {
        load_await(load, job->partner->processor.threads);
        *start = now_seconds();
    }
    job->kernel->kind->cpu_serial(&sample->request, &sample->result);
    *end = now_seconds();
    if (load != NULL) {
        load_stop(load);
    }
    sample->result.chaser = sched_getcpu();
}

/* Either thread knows that the other has done its half, so one reports the passes. */
static void exchange_lines(const struct member *member, struct sample *sample, double *start,
                           double *end) {
    const struct kernel_kind *kind = member->job->kernel->kind;
    const uint64_t first = sample->task->array[ARRAY_A][0]->position;
    (void)kind->cpu_exchange(sample->task, member->index, first, HANDSHAKE_PASSES);
    *start = now_seconds();
    const uint32_t passes = kind->cpu_exchange(sample->task, member->index,
                                               first + HANDSHAKE_PASSES, sample->request.passes);
    *end = now_seconds();
    if (member->index == 0) {
        sample->result.passes = passes;
    }
}

static void run_member(const struct member *member, void *context) {
    const struct batch *batch = context;
    struct sample *sample = batch->at[member->job_index];
    struct cpu_state *state = sample->task->state;
    const struct kernel_kind *kind = member->job->kernel->kind;
    const bool waits_for_pages = prefetches(batch);
    double sum = 0;
#pragma omp barrier
    const double on_core_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    double start = now_seconds();
    double end = 0;
    /* OpenMP wants every thread of the region at a barrier, so all wait if any job prefetches. */
    if (waits_for_pages) {
        if (member->index == 0) {
            (void)prefetch_arrays(sample->task, NULL, &state->prefetch_error);
        }
#pragma omp barrier
    }
    if (kind->cpu_serial != NULL) {
        follow_pointers(batch, sample, &start, &end);
    } else if (kind->cpu_exchange != NULL) {
        exchange_lines(member, sample, &start, &end);
    } else {
        sum = sample->request.mode == RUN_PASSES ? workload_run(&state->workload, member)
                                                 : load_run(state->load, &state->workload, member);
        end = now_seconds();
    }
    const double on_core = seconds_on(CLOCK_THREAD_CPUTIME_ID) - on_core_before;
#pragma omp critical
    {
        struct thread_times *times = &state->times;
        *times = (struct thread_times){fmin(times->first_start, start), fmax(times->last_end, end),
                                       times->ends + end, times->on_core + on_core,
                                       fmax(times->longest_on_core, on_core)};
        sample->result.sum += sum;
    }
}

static bool describe(struct job *job, struct error *error) {
    if (!team_describe(job, error)) {
        return false;
    }
    /* An adaptive last-level cache keeps part of an array that is far larger than itself: at four
     * times its size, `read` is still an eighth too fast. */
    job->processor.times_cache = 16;
    job->processor.level_off_bytes = MAX(
        512 * MIB, MIN(16 * job->processor.last_cache_bytes, 256 * MIB * job->processor.threads));
    return cpu_offers(job->asked[AXIS_ISA], job->asked[AXIS_STORES], error);
}

static bool open_task(struct task *task, struct error *error) {
    struct cpu_state *state = task->state =
        aligned_alloc(_Alignof(struct cpu_state), sizeof *state);
    return (state != NULL && memset(state, 0, sizeof *state) &&
            workload_open(&state->workload, task->job) &&
            (!task->job->is_load || (state->load = load_open(task->job)) != NULL)) ||
           OUT_OF_MEMORY(error);
}

static void close_task(struct task *task) {
    struct cpu_state *state = task->state;
    if (state != NULL) {
        workload_close(&state->workload);
        free(state->load);
    }
    free(state);
}

static bool select_variant(const struct task *task, uint32_t *max_passes, struct error *error) {
    const struct job *job = task->job;
    struct workload *workload = &((struct cpu_state *)task->state)->workload;
    /* A thread that has its core in turns would repeat its own small share in the cache. */
    *max_passes = job->processor.oversubscribed && !job->in_cache ? 1 : INT32_MAX;
    workload->loop = job->kernel->kind->cpu_loop;
    return !is_tuned(job->kernel) ||
           cpu_find_loop(task, &workload->variant, &workload->loop, error);
}

static bool prepare(const struct batch *batch, struct error *error) {
    (void)error;
    for (int j = 0; j < batch->count; j++) {
        struct cpu_state *state = batch->at[j]->task->state;
        state->times = (struct thread_times){.first_start = INFINITY, .last_end = -INFINITY};
        workload_divide(&state->workload, batch->at[j]);
        if (batch->at[j]->request.mode != RUN_PASSES) {
            load_prepare(state->load, &state->workload);
        }
    }
    return true;
}

static bool start(const struct batch *batch, struct error *error) {
    const struct job *jobs[MAX_JOBS];
    for (int j = 0; j < batch->count; j++) {
        jobs[j] = batch->at[j]->task->job;
    }
    return team_run(jobs, batch->count, run_member, (void *)batch, error);
}

/* A thread that lost its core either kept the others waiting, or had its work stolen by them.
 * Waiting for managed pages is part of the work. */
static bool was_starved(const struct job *job, const struct thread_times *times) {
    const double at_work = times->ends - job->processor.threads * times->first_start;
    return !moves_pages(job) &&
           (times->longest_on_core < 0.8 * (times->last_end - times->first_start) ||
            times->on_core < 0.85 * at_work);
}

/* A chase also suffers from a load that was not there. */
static bool has_starved_load(const struct batch *batch, const struct job *job) {
    const struct sample *load = job->is_load ? NULL : sample_of(batch, job->partner);
    return load != NULL &&
           was_starved(job->partner, &((const struct cpu_state *)load->task->state)->times);
}

static bool finish(const struct batch *batch, double *interval, struct error *error) {
    double first_start = INFINITY;
    double last_end = -INFINITY;
    for (int j = 0; j < batch->count; j++) {
        const struct job *job = batch->at[j]->task->job;
        const struct cpu_state *state = batch->at[j]->task->state;
        struct sample_result *result = &batch->at[j]->result;
        if (state->prefetch_error.cause != CAUSE_NONE) {
            *error = state->prefetch_error;
            return false;
        }
        if (batch->at[j]->request.mode != RUN_PASSES) {
            load_finish(state->load, &state->workload, result);
        } else if (measures_rate(job)) {
            result->passes = workload_passes_done(&state->workload);
        }
        result->seconds = state->times.last_end - state->times.first_start;
        result->starved = was_starved(job, &state->times) || has_starved_load(batch, job);
        first_start = fmin(first_start, state->times.first_start);
        last_end = fmax(last_end, state->times.last_end);
    }
    *interval = last_end - first_start;
    return true;
}

static bool complete(struct sample *sample, struct error *error) {
    struct workload *workload = &((struct cpu_state *)sample->task->state)->workload;
    return !workload->equal_time || workload_complete(workload, sample, error);
}

static const struct executor cpu_executor = {
    .knows_variant = cpu_knows_variant,
    .describe = describe,
    .open = open_task,
    .close = close_task,
    .list_variants = cpu_list_variants,
    .streams_stores = cpu_streams_stores,
    .select = select_variant,
    .prepare = prepare,
    .start = start,
    .finish = finish,
    .complete = complete,
};

void cpu_register(struct platform *platform) {
    platform->cpu = &cpu_executor;
    platform->memory[BACKEND_HOST] = &host_memory;
}

bool cpu_discover(struct machine *machine, struct error *error) {
    if (!discover_host(machine, error)) {
        return false;
    }
    for (int isa = 0; isa < ISA_COUNT; isa++) {
        if (loops_for(isa) != NULL) {
            JOIN(machine->isas, " ", "%s", value_name(AXIS_ISA, isa));
        }
    }
    return true;
}
