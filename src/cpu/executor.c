/* The OpenMP executor. All CPU jobs of a case run and are timed inside one parallel region. */
#include "cpu/host_memory.h"
#include "cpu/limits.h"
#include "cpu/team.h"
#include "cpu/topology.h"
#include "cpu/workload.h"
#include "stream.h"

#include <math.h>
#include <stdlib.h>

struct cpu_state {
    struct workload workload;
    double first_start, last_end;
    double ends, on_core;   /* summed over the threads */
    double longest_on_core; /* of any thread */
    struct error prefetch_error;
};

static void run_chase(struct run *run) {
    const void *node = run->chase_start;
    uint32_t passes = 0;
    for (; passes < run->passes; passes++) {
        for (int hop = 0; hop < HOPS_PER_PASS; hop++) {
            node = *(const void *const volatile *)node;
        }
    }
    run->chase_end = node;
    run->passes_done = passes;
}

static void run_member(const struct member *member, void *jobs) {
    struct job *job = ((struct job **)jobs)[member->job_index];
    struct cpu_state *state = job->state;
    double sum = 0;
#pragma omp barrier
    const double on_core_before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    const double start = now_seconds();
    /* The same for all jobs of a case, so every thread meets the barrier or none does. */
    if (job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH) {
        if (member->index == 0) {
            (void)prefetch_arrays(job, NULL, &state->prefetch_error);
        }
#pragma omp barrier
    }
    if (job->kernel->shape == SHAPE_LATENCY) {
        run_chase(&job->run);
    } else {
        sum = workload_run(&state->workload, member);
    }
    const double end = now_seconds();
    const double on_core = seconds_on(CLOCK_THREAD_CPUTIME_ID) - on_core_before;
#pragma omp critical
    {
        state->first_start = fmin(state->first_start, start);
        state->last_end = fmax(state->last_end, end);
        state->ends += end;
        state->on_core += on_core;
        state->longest_on_core = fmax(state->longest_on_core, on_core);
        job->run.sum += sum;
    }
}

static bool describe(struct job *job, struct error *error) {
    job->processor.name = job->machine->cpu_name;
    if (!team_describe(job, error)) {
        return false;
    }
    /* An adaptive last-level cache still serves a tenth of an array eight times its size. A few
     * threads under a huge cache cannot afford more than the core's four times. */
    job->processor.level_off_bytes = MAX(
        512 * MIB, MIN(16 * job->processor.last_cache_bytes, 256 * MIB * job->processor.threads));
    return cpu_offers(job->asked[AXIS_ISA], job->asked[AXIS_STORES], error);
}

static bool open_job(struct job *job, struct error *error) {
    struct cpu_state *state = job->state = calloc(1, sizeof *state);
    return (state != NULL && workload_open(&state->workload, job)) || OUT_OF_MEMORY(error);
}

static void close_job(struct job *job) {
    struct cpu_state *state = job->state;
    if (state != NULL) {
        workload_close(&state->workload);
    }
    free(state);
}

static bool select_variant(struct job *job, struct error *error) {
    struct cpu_state *state = job->state;
    /* A thread that has its core in turns would repeat its own small share in the cache. */
    job->max_passes = job->processor.oversubscribed && !job->in_cache ? 1 : INT32_MAX;
    return !is_loop(job->kernel) ||
           cpu_find_loop(job, &state->workload.variant, &state->workload.loop, error);
}

static bool prepare(struct job *const *jobs, int count, struct error *error) {
    (void)error;
    for (int j = 0; j < count; j++) {
        struct cpu_state *state = jobs[j]->state;
        state->first_start = INFINITY;
        state->last_end = -INFINITY;
        state->ends = state->on_core = state->longest_on_core = 0;
        workload_divide(&state->workload, jobs[j]);
    }
    return true;
}

static bool start(struct job *const *jobs, int count, struct error *error) {
    return team_run((const struct job *const *)jobs, count, run_member, (void *)jobs, error);
}

/* Either the others waited for one thread, or they did its work. Waiting for managed pages is part
 * of the work. */
static bool was_starved(const struct job *job) {
    const struct cpu_state *state = job->state;
    const double at_work = state->ends - job->processor.threads * state->first_start;
    return !moves_pages(job) &&
           (state->longest_on_core < 0.8 * job->run.seconds || state->on_core < 0.85 * at_work);
}

static bool finish(struct job *const *jobs, int count, double *interval, struct error *error) {
    double first_start = INFINITY;
    double last_end = -INFINITY;
    for (int j = 0; j < count; j++) {
        const struct cpu_state *state = jobs[j]->state;
        if (state->prefetch_error.cause != CAUSE_NONE) {
            *error = state->prefetch_error;
            return false;
        }
        if (jobs[j]->kernel->shape != SHAPE_LATENCY) {
            jobs[j]->run.passes_done = workload_passes_done(&state->workload, jobs[j]);
        }
        jobs[j]->run.seconds = state->last_end - state->first_start;
        jobs[j]->run.starved = was_starved(jobs[j]);
        first_start = fmin(first_start, state->first_start);
        last_end = fmax(last_end, state->last_end);
    }
    *interval = last_end - first_start;
    return true;
}

static const struct executor cpu_executor = {
    .knows_variant = cpu_knows_variant,
    .describe = describe,
    .open = open_job,
    .close = close_job,
    .list_variants = cpu_list_variants,
    .select = select_variant,
    .prepare = prepare,
    .start = start,
    .finish = finish,
};

void cpu_register(struct platform *platform) {
    platform->cpu = &cpu_executor;
    platform->memory[BACKEND_HOST] = &host_memory;
}

bool cpu_discover(struct machine *machine, struct error *error) {
    if (!topology_load(machine, error)) {
        return false;
    }
    read_limits(machine);
    for (int isa = 0; isa < ISA_COUNT; isa++) {
        if (loops_for(isa) != NULL) {
            JOIN(machine->isas, " ", "%s", value_names[AXIS_ISA][isa]);
        }
    }
    return true;
}
