/* A knockout: every candidate gets a short trial, and those near the lead get more and longer ones.
 * Candidates take turns, so that a drift in the machine's speed favours none. */
#include "job/job.h"
#include "measure/measure.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRIALS = 1 + 2 + 3 };

static const struct round {
    double length; /* of a trial, as a share of a sample's */
    int trials;
    int survivors;
    double margin; /* behind the leader, to survive */
} rounds[] = {{0.25, 1, 7, 0.25}, {0.5, 2, 4, 0.08}, {1, 3, 1, 0}};

/* A slow case stops searching after this long, once the survivors have had two trials. */
static const double most_seconds = 0.3;
static const double slice_seconds = 4e-3;
/* Each trial needs a graph of its own, and a node takes far longer to build than to run. */
static const double most_launches_in_a_trial = 256;

struct candidate {
    struct variant variant;
    double times[MOST_TRIALS];
    double pass_seconds;
};

static int by_time(const void *left, const void *right) {
    const double one = ((const struct candidate *)left)->pass_seconds;
    const double other = ((const struct candidate *)right)->pass_seconds;
    return (one > other) - (one < other);
}

/* Long passes are tried a slice at a time. Slices rotate, and each is itself too large to cache. */
static uint32_t count_slices(const struct job *job, double pass_seconds) {
    const double caches = (double)footprint_bytes(job) / (double)job->processor.last_cache_bytes;
    const bool mostly_cached = job->in_cache && caches < 4 * array_count(job->kernel);
    /* Every in-place trial refills all of z, which only a random pass takes far longer than. */
    const bool whole = mostly_cached || is_scattered(job) ||
                       (job->kernel->shape == SHAPE_UPDATE && !is_random(job));
    const double granules_per_line =
        is_random(job) ? (double)job->processor.line_bytes / (double)job->asked[AXIS_RANDOM] : 1;
    const double most = whole ? 1 : fmax(granules_per_line, 1) * caches / 2;
    return (uint32_t)fmax(1, fmin(most, pass_seconds / slice_seconds));
}

static bool select_variant(struct group *group, struct variant variant, struct error *error) {
    bool ok = true;
    for (int j = 0; j < group->count && ok; j++) {
        struct task *task = group->at[j].task;
        task->variant = variant;
        ok = task->job->executor->select(task, &task->max_passes, error);
    }
    return ok;
}

/* Asks the same of every task. `pass_seconds` is for the whole arrays. */
static bool time_passes(struct group *group, struct sample_request request, double *pass_seconds,
                        struct error *error) {
    for (int j = 0; j < group->count; j++) {
        group->at[j].request = request;
    }
    struct timing timing = {0};
    const bool ok = take_sample(group, &timing, error);
    *pass_seconds = fmax(timing.interval, 1e-9) * request.slices / request.passes;
    return ok;
}

/* Takes longer and longer samples until it knows the time of a pass. */
static bool time_one_pass(struct group *group, double *seconds, struct error *error) {
    struct sample_request request = {.passes = 1, .slices = 1};
    for (bool cold = true; time_passes(group, request, seconds, error); cold = false) {
        const uint32_t more = allowed_passes(group->at[0].task, 0.5e-3 / *seconds);
        /* A short first sample is mostly page faults and cold caches. */
        if (more <= 2 * (uint64_t)request.passes && (!cold || *seconds > 50e-3)) {
            return true;
        }
        request.passes = more;
    }
    return false;
}

static bool try_candidate(struct group *group, const struct candidate *candidate, double length,
                          struct sample_request *request, double *pass_seconds,
                          struct error *error) {
    if (!select_variant(group, candidate->variant, error)) {
        return false;
    }
    const struct task *task = group->at[0].task;
    const double trial_seconds = length * sample_seconds(task->job, candidate->pass_seconds);
    const double most = launches_each_pass(task->job) ? most_launches_in_a_trial : INFINITY;
    const double passes = fmin(trial_seconds / candidate->pass_seconds, most);
    request->passes = request->slices > 1 ? 1 : allowed_passes(task, passes);
    request->slice = (request->slice + 1) % request->slices;
    return time_passes(group, *request, pass_seconds, error);
}

static bool knock_out(struct group *group, struct candidate *candidates, int count,
                      struct error *error) {
    const double deadline = now_seconds() + most_seconds;
    struct sample_request request = {
        .slices = count_slices(group->at[0].task->job, candidates[0].pass_seconds)};
    int trials = 0;
    for (const struct round *round = rounds; count > 1; round++) {
        for (int i = 0; i < round->trials && (trials < 2 || now_seconds() < deadline);
             i++, trials++) {
            /* The order shifts, or a candidate could meet the same slice every time. */
            for (int turn = 0; turn < count; turn++) {
                struct candidate *candidate = &candidates[(turn + trials) % count];
                if (!try_candidate(group, candidate, round->length, &request,
                                   &candidate->times[trials], error)) {
                    return false;
                }
            }
        }
        for (int i = 0; i < count; i++) {
            candidates[i].pass_seconds = summarise(candidates[i].times, trials).median;
        }
        qsort(candidates, count, sizeof *candidates, by_time);
        count = MIN(count, round->survivors);
        while (candidates[count - 1].pass_seconds >
               candidates[0].pass_seconds * (1 + round->margin)) {
            count--;
        }
    }
    return true;
}

bool choose_variant(struct group *group, struct estimate *estimate, struct error *error) {
    const struct job *job = group->at[0].task->job;
    struct variant variants[MAX_VARIANTS];
    int count = 1;
    const char *given = is_tuned(job->kernel) || is_scattered(job) || bounces(job)
                            ? job->asked_variant
                            : job->kernel->kind->variant[is_gpu(job->on)];
    if (given != NULL) {
        SET_TEXT(variants[0].name, "%s", given);
    } else {
        count = job->executor->list_variants(job, variants);
    }
    if (count < 1) {
        return POINTLESS(error, "--blocks cannot be divided over the %d segments", job->segments);
    }
    if (!select_variant(group, variants[0], error) ||
        !time_one_pass(group, &estimate->pass_seconds, error)) {
        return false;
    }
    /* Migration takes the time whatever the kernel does, and each trial would have to undo it. */
    if (count == 1 || moves_pages(job)) {
        return true;
    }
    struct candidate candidates[MAX_VARIANTS];
    for (int i = 0; i < count; i++) {
        candidates[i] =
            (struct candidate){.variant = variants[i], .pass_seconds = estimate->pass_seconds};
    }
    if (!knock_out(group, candidates, count, error)) {
        return false;
    }
    *estimate = (struct estimate){.pass_seconds = candidates[0].pass_seconds, .from_trials = true};
    return select_variant(group, candidates[0].variant, error);
}
