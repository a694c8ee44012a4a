/* A knockout: every candidate gets a short trial, and those near the lead get more and longer ones.
 * Candidates take turns, so that a drift in the machine's speed favours none. */
#include "measure/search.h"

#include "base/statistics.h"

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
    const double most =
        job->in_cache || job->kernel->shape == SHAPE_UPDATE
            ? 1
            : (double)footprint_bytes(job) / (2.0 * (double)job->processor.last_cache_bytes);
    return (uint32_t)fmax(1, fmin(most, pass_seconds / slice_seconds));
}

static bool select_variant(const struct run_group *group, struct variant variant,
                           struct error *error) {
    bool ok = true;
    for (int j = 0; j < group->count && ok; j++) {
        group->jobs[j]->variant = variant;
        ok = group->jobs[j]->executor->select(group->jobs[j], error);
    }
    return ok;
}

static bool try_candidate(const struct run_group *group, const struct candidate *candidate,
                          double length, struct run *run, double *pass_seconds,
                          struct error *error) {
    if (!select_variant(group, candidate->variant, error)) {
        return false;
    }
    const struct job *job = group->jobs[0];
    const double trial_seconds = length * sample_seconds(job, candidate->pass_seconds);
    run->passes =
        run->slices > 1 ? 1 : allowed_passes(job, trial_seconds / candidate->pass_seconds);
    run->slice = (run->slice + 1) % run->slices;
    for (int j = 0; j < group->count; j++) {
        group->jobs[j]->run = *run;
    }
    double interval = 0;
    if (!run_together(group, &interval, error)) {
        return false;
    }
    *pass_seconds = fmax(interval, 1e-9) * run->slices / run->passes;
    return true;
}

static bool knock_out(const struct run_group *group, struct candidate *candidates, int count,
                      struct error *error) {
    const double deadline = now_seconds() + most_seconds;
    struct run run = {.slices = count_slices(group->jobs[0], candidates[0].pass_seconds)};
    int trials = 0;
    for (const struct round *round = rounds; count > 1; round++) {
        for (int i = 0; i < round->trials && (trials < 2 || now_seconds() < deadline);
             i++, trials++) {
            /* The order shifts, or a candidate could meet the same slice every time. */
            for (int turn = 0; turn < count; turn++) {
                struct candidate *candidate = &candidates[(turn + trials) % count];
                if (!try_candidate(group, candidate, round->length, &run, &candidate->times[trials],
                                   error)) {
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

bool choose_variant(const struct run_group *group, struct estimate *estimate, struct error *error) {
    const struct job *job = group->jobs[0];
    struct variant variants[MAX_VARIANTS];
    int count = 1;
    if (job->asked_variant != NULL) {
        SET_TEXT(variants[0].name, "%s", job->asked_variant);
    } else {
        count = job->executor->list_variants(job, variants);
    }
    if (count < 1) {
        return POINTLESS(error, "--blocks cannot be divided over the %d parts", job->parts);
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
