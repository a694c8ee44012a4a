/* The OpenMP executor. All CPU jobs of a case run and are timed inside one parallel region. */
#include "cpu/allowance.h"
#include "cpu/host_memory.h"
#include "cpu/pieces.h"
#include "cpu/team.h"
#include "cpu/topology.h"
#include "cpu/variants.h"
#include "stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Pieces, in bytes of each array's cache lines. Those of a split array are short, so that all its
 * parts are busy at once. */
static const uint64_t smallest_piece = 64 * KIB;
static const uint64_t largest_piece = 2 * MIB;
static const uint64_t largest_split_piece = 256 * KIB;

struct cpu_state {
    struct cpu_variant variant;
    loop_function *loop;
    struct division division;
    double first_start, last_end;
    double longest_on_core;   /* of any thread */
    uint64_t elements_wanted; /* in one pass */
    uint64_t elements_done;
    struct error prefetch_error;
};

/* One thread in one run. */
struct worker {
    const struct member *member;
    uint32_t passes; /* over each piece */
    double sum;
    uint64_t elements_done;
};

static struct span share_in_part(const struct job *job, int owner, int part) {
    const struct member member = {.job = job, .index = owner, .count = job->processor.threads};
    return member_share(&member, touched_in_part(job, part).count);
}

/* The shares of a split array's parts differ a little in length. */
static struct span clip(struct span piece, uint64_t end) {
    return (struct span){piece.first, MIN(piece.count, end - MIN(end, piece.first))};
}

static struct loop_tally run_memcpy(const struct loop_work *work, uint64_t element_bytes) {
    const uint64_t offset = work->piece.first * element_bytes;
    struct loop_tally tally = {0};
    for (; tally.passes < work->passes; tally.passes++) {
        memcpy((char *)work->array[ARRAY_Z] + offset, (char *)work->array[ARRAY_A] + offset,
               work->piece.count * element_bytes);
        __asm__ volatile("" ::: "memory");
    }
    return tally;
}

static void run_in_part(struct worker *worker, int part, struct span share, struct span piece) {
    const struct job *job = worker->member->job;
    const struct cpu_state *state = job->state;
    struct loop_work work = {
        .count = share.count,
        .step = job->step,
        .piece = piece,
        .passes = worker->passes,
        .streams = state->variant.streams,
        .prefetch_bytes = state->variant.prefetch_bytes,
        .scalar = job->kernel->scalar,
    };
    for (int array = 0; array < ARRAY_COUNT; array++) {
        if (has_array(job->kernel, array)) {
            work.array[array] = (char *)job->array[array][part]->data +
                                share.first * job->step * job->element_bytes;
        }
    }
    const struct loop_tally tally =
        is_loop(job->kernel) ? state->loop(&work) : run_memcpy(&work, job->element_bytes);
    worker->sum += tally.sum;
    worker->elements_done += tally.passes * piece.count;
}

static void run_piece(int owner, struct span piece, void *context) {
    struct worker *worker = context;
    const struct job *job = worker->member->job;
    for (int i = 0; i < job->parts; i++) {
        const int part = (i + worker->member->index) % job->parts;
        const struct span share = share_in_part(job, owner, part);
        if (piece.first < share.count) {
            run_in_part(worker, part, share, clip(piece, share.count));
        }
    }
}

/* libc picks its method by the length, so `memcpy` gets a whole share where it can. */
static void run_passes(struct worker *worker) {
    const struct member *member = worker->member;
    const struct job *job = member->job;
    const struct division *division = &((const struct cpu_state *)job->state)->division;
    const struct share *own = &division->shares[member->index];
    if (job->parts == 1 && (own->neighbourhood == HELPS_NOBODY || !is_loop(job->kernel))) {
        worker->passes = job->run.passes;
        run_piece(member->index, own->span, worker);
        return;
    }
    worker->passes = 1;
    for (uint32_t pass = 0; pass < job->run.passes; pass++) {
        take_pieces(division, member->index, pass, run_piece, worker);
    }
}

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
    struct worker worker = {.member = member};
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
        run_passes(&worker);
    }
    const double end = now_seconds();
    const double on_core = seconds_on(CLOCK_THREAD_CPUTIME_ID) - on_core_before;
#pragma omp critical
    {
        state->first_start = fmin(state->first_start, start);
        state->last_end = fmax(state->last_end, end);
        state->longest_on_core = fmax(state->longest_on_core, on_core);
        state->elements_done += worker.elements_done;
        job->run.sum += worker.sum;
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
    if (state == NULL) {
        return OUT_OF_MEMORY(error);
    }
    const int threads = job->processor.threads;
    const uint64_t bytes_each = MIN(job->step * job->element_bytes, LINE_BYTES);
    state->division = (struct division){
        .shares = aligned_alloc(_Alignof(struct share), threads * sizeof(struct share)),
        .count = threads,
        .smallest = smallest_piece / bytes_each,
        .largest = (job->parts > 1 ? largest_split_piece : largest_piece) / bytes_each,
        .in_place = job->kernel->shape == SHAPE_UPDATE,
    };
    if (state->division.shares == NULL) {
        return OUT_OF_MEMORY(error);
    }
    for (struct member member = {.job = job, .count = threads}; member.index < threads;
         member.index++) {
        state->division.shares[member.index].neighbourhood = member_neighbourhood(&member);
    }
    return true;
}

static void close_job(struct job *job) {
    struct cpu_state *state = job->state;
    if (state != NULL) {
        free(state->division.shares);
    }
    free(state);
}

static bool select_variant(struct job *job, struct error *error) {
    struct cpu_state *state = job->state;
    job->max_passes = INT32_MAX;
    return !is_loop(job->kernel) || cpu_find_loop(job, &state->variant, &state->loop, error);
}

static void divide_run(const struct job *job) {
    struct cpu_state *state = job->state;
    state->elements_wanted = state->elements_done = 0;
    for (int owner = 0; owner < state->division.count; owner++) {
        struct span longest = {0};
        for (int part = 0; part < job->parts; part++) {
            longest.count = MAX(longest.count, share_in_part(job, owner, part).count);
        }
        struct share *share = &state->division.shares[owner];
        share->taken = share->finished = 0;
        share->span =
            share_of(longest, job->run.slice, job->run.slices, LINE_BYTES / job->element_bytes);
        for (int part = 0; part < job->parts; part++) {
            state->elements_wanted +=
                clip(share->span, share_in_part(job, owner, part).count).count;
        }
    }
}

static bool prepare(struct job *const *jobs, int count, struct error *error) {
    (void)error;
    for (int j = 0; j < count; j++) {
        struct cpu_state *state = jobs[j]->state;
        state->first_start = INFINITY;
        state->last_end = -INFINITY;
        state->longest_on_core = 0;
        divide_run(jobs[j]);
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
        if (jobs[j]->kernel->shape != SHAPE_LATENCY) {
            jobs[j]->run.passes_done = state->elements_wanted == 0
                                           ? jobs[j]->run.passes
                                           : state->elements_done / state->elements_wanted;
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
