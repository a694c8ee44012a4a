/* The OpenMP executor. All CPU jobs of a case run and are timed inside one parallel region. */
#include "cpu/allowance.h"
#include "cpu/host_memory.h"
#include "cpu/team.h"
#include "cpu/topology.h"
#include "cpu/variants.h"
#include "stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A thread moves to the next part of a split array this often, so all parts are busy at once. */
static const uint64_t part_turn_bytes = 256 * KIB;

struct cpu_state {
    struct cpu_variant variant;
    loop_function *loop;
    double first_start, last_end;
    double longest_on_core; /* of any thread */
    struct error prefetch_error;
};

static struct loop_tally run_stretch(const struct job *job, int part, struct span span,
                                     uint32_t passes) {
    const struct cpu_state *state = job->state;
    struct loop_work work = {
        .count = span.count,
        .step = job->step,
        .passes = passes,
        .streams = state->variant.streams,
        .prefetch_bytes = state->variant.prefetch_bytes,
        .scalar = job->kernel->scalar,
    };
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if (has_array(job->kernel, array)) {
            work.array[array] =
                (char *)job->array[array][part]->data + span.first * job->step * job->element_bytes;
        }
    }
    if (is_loop(job->kernel)) {
        return state->loop(&work);
    }
    struct loop_tally tally = {0};
    for (; tally.passes < passes; tally.passes++) {
        memcpy(work.array[ARRAY_Z], work.array[ARRAY_A], span.count * job->element_bytes);
        __asm__ volatile("" ::: "memory");
    }
    return tally;
}

static struct span stretch_of(const struct member *member, int part) {
    const struct job *job = member->job;
    return share_of(member_share(member, touched_in_part(job, part).count), job->run.slice,
                    job->run.slices, LINE_BYTES / job->element_bytes);
}

static struct loop_tally run_split(const struct member *member) {
    const struct job *job = member->job;
    struct span stretch[MAX_PARTS] = {{0}};
    for (int part = 0; part < job->parts; part++) {
        stretch[part] = stretch_of(member, part);
    }
    const uint64_t turns = stretch[0].count * job->element_bytes / part_turn_bytes + 1;
    struct loop_tally tally = {0};
    for (uint32_t pass = 0; pass < job->run.passes; pass++) {
        for (uint64_t turn = 0; turn < turns; turn++) {
            for (int i = 0; i < job->parts; i++) {
                const int part = (i + member->index) % job->parts;
                const struct loop_tally done = run_stretch(
                    job, part,
                    share_of(stretch[part], turn, turns, LINE_BYTES / job->element_bytes), 1);
                tally.sum += done.sum;
                tally.passes += done.passes;
            }
        }
    }
    tally.passes /= MAX(turns * job->parts, 1);
    return tally;
}

static struct loop_tally run_chase(struct run *run) {
    const void *node = run->chase_start;
    struct loop_tally tally = {0};
    for (; tally.passes < run->passes; tally.passes++) {
        for (int hop = 0; hop < HOPS_PER_PASS; hop++) {
            node = *(const void *const volatile *)node;
        }
    }
    run->chase_end = node;
    return tally;
}

static void run_member(const struct member *member, void *jobs) {
    struct job *job = ((struct job **)jobs)[member->job_index];
    struct cpu_state *state = job->state;
    const struct span stretch = stretch_of(member, 0);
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
    struct loop_tally tally;
    if (job->kernel->shape == SHAPE_LATENCY) {
        tally = run_chase(&job->run);
    } else {
        tally = job->parts > 1 ? run_split(member) : run_stretch(job, 0, stretch, job->run.passes);
    }
    const double end = now_seconds();
    const double on_core = seconds_on(CLOCK_THREAD_CPUTIME_ID) - on_core_before;
#pragma omp critical
    {
        state->first_start = fmin(state->first_start, start);
        state->last_end = fmax(state->last_end, end);
        state->longest_on_core = fmax(state->longest_on_core, on_core);
        job->run.sum += tally.sum;
        job->run.passes_done = MIN(job->run.passes_done, tally.passes);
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
    job->state = calloc(1, sizeof(struct cpu_state));
    return job->state != NULL || OUT_OF_MEMORY(error);
}

static void close_job(struct job *job) {
    free(job->state);
}

static bool select_variant(struct job *job, struct error *error) {
    struct cpu_state *state = job->state;
    job->max_passes = INT32_MAX;
    return !is_loop(job->kernel) || cpu_find_loop(job, &state->variant, &state->loop, error);
}

static bool prepare(struct job *const *jobs, int count, struct error *error) {
    (void)error;
    for (int j = 0; j < count; j++) {
        struct cpu_state *state = jobs[j]->state;
        state->first_start = INFINITY;
        state->last_end = -INFINITY;
        state->longest_on_core = 0;
        jobs[j]->run.passes_done = UINT64_MAX;
    }
    return true;
}

static bool start(struct job *const *jobs, int count, struct error *error) {
    return team_run((const struct job *const *)jobs, count, run_member, (void *)jobs, error);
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
        jobs[j]->run.seconds = state->last_end - state->first_start;
        /* Waiting for managed pages is part of the work. */
        jobs[j]->run.starved =
            !moves_pages(jobs[j]) && state->longest_on_core < 0.8 * jobs[j]->run.seconds;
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
    read_allowance(machine);
    for (int isa = 0; isa < ISA_COUNT; isa++) {
        if (loops_for(isa) != NULL) {
            JOIN(machine->isas, " ", "%s", value_names[AXIS_ISA][isa]);
        }
    }
    return true;
}
