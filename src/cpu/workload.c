#include "cpu/workload.h"

#include "job/job.h"

#include <stdlib.h>

/* Chunks, in bytes of each array's cache lines. Those of a split array are short, so that all its
 * segments are busy at once. */
static const uint64_t smallest_chunk = 64 * KIB;
static const uint64_t largest_chunk = 2 * MIB;
static const uint64_t largest_split_chunk = 256 * KIB;

/* One thread in one sample. */
struct worker {
    const struct workload *workload;
    const struct member *member;
    int owner; /* of the share that `work` describes; -1 at first */
    struct loop_work work[MAX_SEGMENTS];
    uint64_t granules[MAX_SEGMENTS], longest; /* of that share */
    double sum;
    uint64_t granules_done;
};

/* libc's memcpy picks its method by the length. */
static bool needs_whole_shares(const struct job *job) {
    return !is_tuned(job->kernel);
}

/* The fewest granules that are whole lines. */
static uint64_t granules_to_align(const struct job *job) {
    const uint64_t bytes = granule_elements(job) * job->element_bytes;
    return LINE_BYTES / MIN(bytes & -bytes, LINE_BYTES);
}

/* Shares and chunks count granules, which are elements unless the job is random. A thread shuffles
 * only its own share, so that its pages stay on its node and no other core writes to its lines. */
static struct span share_in_segment(const struct job *job, int owner, int segment) {
    return share_of((struct span){0, granules_in_segment(job, segment)}, owner,
                    job->processor.threads, granules_to_align(job));
}

/* A thread's shares of a split array's segments differ in length, and chunks count the granules of
 * the longest. A chunk covers the same fraction of every share, so that all segments are busy
 * throughout a pass, each as much as its weight says. */
static struct span chunk_in_share(const struct job *job, struct span chunk, uint64_t longest,
                                  uint64_t share) {
    if (share == longest) {
        return chunk;
    }
    const uint64_t unit = granules_to_align(job);
    uint64_t ends[] = {chunk.first, chunk.first + chunk.count};
    for (int i = 0; i < COUNT_OF(ends); i++) {
        const uint64_t scaled = (uint64_t)((unsigned __int128)ends[i] * share / longest);
        ends[i] = scaled == share ? share : scaled / unit * unit;
    }
    return (struct span){ends[0], ends[1] - ends[0]};
}

static uint64_t longest_share(const struct job *job, int owner) {
    uint64_t longest = 0;
    for (int segment = 0; segment < job->segments; segment++) {
        longest = MAX(longest, share_in_segment(job, owner, segment).count);
    }
    return longest;
}

static void describe_share(struct worker *worker, int owner) {
    const struct job *job = worker->member->job;
    worker->owner = owner;
    worker->longest = longest_share(job, owner);
    /* Threads start on different segments. */
    for (int i = 0; i < job->segments; i++) {
        const int segment = (i + worker->member->index) % job->segments;
        const struct span share = share_in_segment(job, owner, segment);
        const uint64_t granule = granule_elements(job);
        const uint64_t touched = touched_in_segment(job, segment).count;
        const uint64_t first = MIN(share.first * granule, touched);
        struct loop_work *work = &worker->work[i];
        *work = (struct loop_work){
            .count = MIN(share.count * granule, touched - first),
            .step = job->step,
            .streams = worker->workload->variant.streams,
            .prefetch_bytes = worker->workload->variant.prefetch_bytes,
            .scalar = job->kernel->scalar,
            .element_bytes = job->element_bytes,
            .granule = is_random(job) ? granule : 0,
            .first_granule = share.first,
            .streaming = worker->workload->variant.stores == STORES_STREAMING,
        };
        worker->granules[i] = share.count;
        for (int array = 0; array < ARRAY_COUNT; array++) {
            if (has_array(job->kernel, array)) {
                work->array[array] =
                    (char *)worker->workload->sample->task->array[array][segment]->data +
                    first * job->step * job->element_bytes;
            }
        }
    }
}

static void run_portion(struct worker *worker, int owner, struct portion portion) {
    const struct job *job = worker->member->job;
    if (owner != worker->owner) {
        describe_share(worker, owner);
    }
    for (struct loop_work *work = worker->work; work < worker->work + job->segments; work++) {
        work->passes = portion.passes;
        work->chunk = chunk_in_share(job, portion.chunk, worker->longest,
                                     worker->granules[work - worker->work]);
        if (work->chunk.count > 0) {
            const struct loop_tally tally = worker->workload->loop(work);
            worker->sum += tally.sum;
            worker->granules_done += tally.passes * work->chunk.count;
        }
    }
}

static void run_chunk(int owner, struct span chunk, void *context) {
    run_portion(context, owner, (struct portion){chunk, 1});
}

double workload_run(struct workload *workload, const struct member *member) {
    const struct job *job = member->job;
    const uint32_t passes = workload->sample->request.passes;
    const bool alone = workload->division.domains[member->index] == NO_STEALING;
    struct worker worker = {.workload = workload, .member = member, .owner = -1};
    struct share *share = &workload->division.shares[member->index];
    if (workload->equal_time) {
        for (struct portion portion;
             take_portion(&workload->pool, &workload->division, member->index, &portion);) {
            run_portion(&worker, member->index, portion);
        }
        share->finished = worker.granules_done;
    } else if (job->segments == 1 && (alone || needs_whole_shares(job))) {
        run_portion(&worker, member->index, (struct portion){share->span, passes});
    } else {
        for (uint32_t pass = 0; pass < passes; pass++) {
            take_chunks(&workload->division, member->index, pass, run_chunk, &worker);
        }
    }
    workload->granules_done += worker.granules_done;
    return worker.sum;
}

double workload_run_chunks(struct workload *workload, const struct member *member,
                           bool (*next)(struct span *chunk, void *context), void *context) {
    struct worker worker = {.workload = workload, .member = member, .owner = -1};
    for (struct span chunk; next(&chunk, context);) {
        run_chunk(member->index, chunk, &worker);
    }
    workload->granules_done += worker.granules_done;
    return worker.sum;
}

bool workload_open(struct workload *workload, const struct job *job) {
    const int threads = job->processor.threads;
    const uint64_t bytes_each = is_random(job) ? MAX(job->asked[AXIS_RANDOM], LINE_BYTES)
                                               : MIN(job->step * job->element_bytes, LINE_BYTES);
    const uint64_t largest = job->segments > 1 ? largest_split_chunk : largest_chunk;
    workload->division = (struct division){
        .shares = aligned_alloc(_Alignof(struct share), threads * sizeof(struct share)),
        .domains = calloc(threads, sizeof(int)),
        .count = threads,
        .smallest = MAX(smallest_chunk / bytes_each, 1),
        .largest = MAX(largest / bytes_each, 1),
        /* `memcpy` reads back a byte that the next pass over its chunk would clear. */
        .ordered_passes = job->kernel->shape == SHAPE_UPDATE || !is_tuned(job->kernel),
    };
    if (workload->division.shares == NULL || workload->division.domains == NULL) {
        return false;
    }
    for (struct member member = {.job = job, .count = threads}; member.index < threads;
         member.index++) {
        workload->division.domains[member.index] = steal_domain(&member);
    }
    return true;
}

void workload_close(struct workload *workload) {
    free(workload->division.shares);
    free(workload->division.domains);
}

/* Threads that share a core would each find their small share in its private cache. And the pool
 * counts granules, so a thread that repeated a short last one would be paid for whole ones. */
static bool suits_equal_time(const struct job *job) {
    return job->processor.threads > 1 && fits_in_caches(job) && job->segments == 1 &&
           !job->processor.oversubscribed && touched_elements(job) % granule_elements(job) == 0;
}

void workload_divide(struct workload *workload, const struct sample *sample) {
    const struct job *job = sample->task->job;
    workload->sample = sample;
    workload->granules_wanted = 0;
    workload->granules_done = 0;
    for (int owner = 0; owner < workload->division.count; owner++) {
        const uint64_t longest = longest_share(job, owner);
        struct share *share = &workload->division.shares[owner];
        share->taken = 0;
        share->finished = 0;
        share->span = share_of((struct span){0, longest}, sample->request.slice,
                               sample->request.slices, granules_to_align(job));
        for (int segment = 0; segment < job->segments; segment++) {
            workload->granules_wanted += chunk_in_share(job, share->span, longest,
                                                        share_in_segment(job, owner, segment).count)
                                             .count;
        }
    }
    workload->equal_time =
        sample->request.mode == RUN_PASSES && workload->loop != NULL && suits_equal_time(job);
    if (workload->equal_time) {
        fill_pool(&workload->pool, &workload->division, sample->request.passes,
                  job->kernel->shape == SHAPE_UPDATE ? MAX_UPDATE_PASSES : INT32_MAX,
                  needs_whole_shares(job));
    }
}

struct levelling {
    struct workload *workload;
    uint32_t passes;
    double sum;
};

static void level_thread(const struct member *member, void *context) {
    struct levelling *levelling = context;
    const struct division *division = &levelling->workload->division;
    struct worker worker = {.workload = levelling->workload, .member = member, .owner = -1};
    for (struct portion portion; catch_up(division, member->index, levelling->passes, &portion);) {
        run_portion(&worker, member->index, portion);
    }
    division->shares[member->index].finished += worker.granules_done;
#pragma omp atomic
    levelling->sum += worker.sum;
}

/* A sum, and an array that is changed in place, show how many passes each element has had. They can
 * be checked exactly once all threads have made as many as the fastest. */
static bool level_passes(struct workload *workload, struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    struct levelling levelling = {workload, sample->request.passes, 0};
    for (int i = 0; i < workload->division.count; i++) {
        const struct share *share = &workload->division.shares[i];
        levelling.passes =
            MAX(levelling.passes, divide_up(share->taken, MAX(share->span.count, 1)));
    }
    levelling.passes |= job->kernel->shape == SHAPE_UPDATE; /* see expected_value */
    sample->result.untimed_passes = levelling.passes - sample->request.passes;
    const bool ok =
        sample->result.untimed_passes == 0 || team_run(&job, 1, level_thread, &levelling, error);
    sample->result.sum += levelling.sum;
    return ok;
}

bool workload_complete(struct workload *workload, struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    const bool data_counts_passes = job->kernel->shape != SHAPE_STORE || is_random(job);
    if (data_counts_passes && !level_passes(workload, sample, error)) {
        return false;
    }
    for (int i = 0; i < workload->division.count; i++) {
        const struct share *share = &workload->division.shares[i];
        if (share->finished != share->taken) {
            return FAULT(error, "thread %d on %s ran %.9g of its %.9g passes", i,
                         place_text(job->on).text,
                         (double)share->finished / (double)share->span.count,
                         (double)share->taken / (double)share->span.count);
        }
    }
    return true;
}

uint64_t workload_passes_done(const struct workload *workload) {
    return workload->granules_wanted == 0 ? workload->sample->request.passes
                                          : workload->granules_done / workload->granules_wanted;
}
