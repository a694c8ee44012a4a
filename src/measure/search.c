/* A knockout: every candidate gets a short trial, and those near the lead get more and longer ones.
 * In each turn all that are left have one trial. Turns go forwards and backwards through the list,
 * so that a drift in the machine's speed favours none.
 *
 * Most variants differ by a few percent, and a wrong choice costs no more. But the wrong kind of
 * store costs a fifth, and one burst of noise can cover all the trials of a kind. So neither kind
 * is knocked out by its times, only by losing several more turns than it has won. */
#include "job/job.h"
#include "kernels/verify.h"
#include "measure/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_TURNS = 6, MOST_TURNS = 14, DECISIVE_LEAD = 4 };
enum { FIRST_SLICES = 32, MOST_SLICES = 1024 };

static const struct round {
    int last_turn;
    double length; /* of a trial, as a fraction of a sample's */
    int survivors;
    double margin; /* behind the leader, to survive */
} rounds[] = {{1, 0.25, 7, 0.25}, {3, 0.5, 4, 0.08}, {USUAL_TURNS, 1, 1, 0}, {MOST_TURNS, 1, 1, 0}};

/* A slow case stops searching after this long, or twice this while the kinds of store are level. */
static const double most_seconds = 0.3;
/* Kinds of store that are this close are not worth telling apart. */
static const double tie = 0.03;
static const double slice_seconds = 4e-3;
/* Each trial needs a graph of its own, and a node takes far longer to build than to run. */
static const double most_launches_in_a_trial = 256;

struct candidate {
    struct variant variant;
    int position; /* in the executor's list, where those with one kind of store are together */
    bool streams;
    double times[MOST_TURNS];
    double pass_seconds;
};

struct search {
    struct group *group;
    struct sample_request request;
    struct candidate at[MAX_VARIANTS];
    int count, turns;
    double start;
    int streaming_lead;    /* turns in which streaming stores were the fastest, less the others */
    bool last_streamed;    /* the trial that ran last */
    const char *favourite; /* the name of a similar job's winner; may be empty */
};

/* The winner of the last job that was similar to this one, or an empty name. */
static struct variant *last_winner(const struct job *job) {
    static struct variant winners[SHAPE_UPDATE + 1][2][2];
    return &winners[job->kernel->shape][job->in_cache][has_remote_array(job)];
}

static int by_position(const void *left, const void *right) {
    return ((const struct candidate *)left)->position - ((const struct candidate *)right)->position;
}

static int by_time(const void *left, const void *right) {
    const double one = ((const struct candidate *)left)->pass_seconds;
    const double other = ((const struct candidate *)right)->pass_seconds;
    return (one > other) - (one < other);
}

/* Long passes are tried a slice at a time. Slices rotate, so none is still in the cache when it is
 * tried again. Where memory sets the limit, a slice is also larger than the cache, and so has to
 * write back about as much as it stores. */
static uint32_t count_slices(const struct job *job, double pass_seconds) {
    const double caches = (double)footprint_bytes(job) / (double)job->processor.last_cache_bytes;
    const bool mostly_cached = job->in_cache && caches <= 4 * array_count(job->kernel);
    return mostly_cached || is_scattered(job)
               ? 1
               : (uint32_t)fmax(1, fmin(pass_seconds / slice_seconds, MOST_SLICES));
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
static bool time_one_pass(struct group *group, uint32_t slices, double *seconds,
                          struct error *error) {
    struct sample_request request = {.passes = 1, .slices = slices};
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

static bool try_candidate(struct search *search, struct candidate *candidate, double length,
                          struct error *error) {
    if (!select_variant(search->group, candidate->variant, error)) {
        return false;
    }
    const struct task *task = search->group->at[0].task;
    const double trial_seconds = length * sample_seconds(task->job, candidate->pass_seconds);
    const double most = launches_each_pass(task->job) ? most_launches_in_a_trial : INFINITY;
    const double passes = fmin(trial_seconds / candidate->pass_seconds, most);
    struct sample_request *request = &search->request;
    request->passes = request->slices > 1 ? 1 : allowed_passes(task, passes);
    request->slice = (request->slice + 1) % request->slices;
    search->last_streamed = candidate->streams;
    return time_passes(search->group, *request, &candidate->times[search->turns], error);
}

static bool take_turn(struct search *search, double length, struct error *error) {
    qsort(search->at, search->count, sizeof *search->at, by_position);
    double best[2] = {INFINITY, INFINITY};
    for (int i = 0; i < search->count; i++) {
        struct candidate *candidate = &search->at[search->turns % 2 ? search->count - 1 - i : i];
        /* Normal stores leave a cache full of lines that the next trial has to write back. After
         * streaming stores they would look too fast, and make the next streaming ones look slow. So
         * the first trial after a change is done again. */
        const bool changes = candidate->streams != search->last_streamed;
        if ((changes && !try_candidate(search, candidate, length, error)) ||
            !try_candidate(search, candidate, length, error)) {
            return false;
        }
        best[candidate->streams] = fmin(best[candidate->streams], candidate->times[search->turns]);
    }
    search->streaming_lead += best[true] < best[false] ? 1 : -1;
    search->turns++;
    for (int i = 0; i < search->count; i++) {
        search->at[i].pass_seconds = summarise(search->at[i].times, search->turns).median;
    }
    qsort(search->at, search->count, sizeof *search->at, by_time);
    return true;
}

/* The fastest with another kind of store than the leader's; NULL if none is left. */
static const struct candidate *rival_of(const struct search *search) {
    for (int i = 1; i < search->count; i++) {
        if (search->at[i].streams != search->at[0].streams) {
            return &search->at[i];
        }
    }
    return NULL;
}

static bool is_favourite(const struct search *search, const struct candidate *candidate) {
    return strcmp(candidate->variant.name, search->favourite) == 0;
}

static void drop_beaten_stores(struct search *search, int decisive_lead) {
    if (rival_of(search) == NULL || abs(search->streaming_lead) < decisive_lead) {
        return;
    }
    int kept = 0;
    for (int i = 0; i < search->count; i++) {
        if (search->at[i].streams == (search->streaming_lead > 0)) {
            search->at[kept++] = search->at[i];
        }
    }
    search->count = kept;
}

static void drop_slow(struct search *search, const struct round *round) {
    const struct candidate *rival = rival_of(search);
    const double limit = search->at[0].pass_seconds * (1 + round->margin);
    int kept = 0;
    for (int i = 0; i < search->count; i++) {
        const struct candidate *candidate = &search->at[i];
        if ((i < round->survivors && candidate->pass_seconds <= limit) || candidate == rival) {
            search->at[kept++] = *candidate;
        }
    }
    search->count = kept;
}

static bool is_late(const struct search *search, double seconds) {
    return search->turns >= 2 && now_seconds() > search->start + seconds;
}

static bool is_decided(const struct search *search) {
    const struct candidate *leader = search->at;
    const struct candidate *rival = rival_of(search);
    const bool out_of_turns = search->turns >= (rival != NULL ? MOST_TURNS : USUAL_TURNS);
    const bool out_of_time = is_late(search, most_seconds * (rival != NULL ? 2 : 1));
    const bool tied = rival != NULL && search->turns >= USUAL_TURNS &&
                      rival->pass_seconds < (1 + tie) * leader->pass_seconds;
    const bool won_again = rival == NULL && search->turns >= 3 && is_favourite(search, leader);
    /* A GPU's trials repeat so well that later turns find only a tenth of a percent. That counts
     * towards its peak, which random access is far from. */
    const struct job *job = search->group->at[0].task->job;
    const bool close_enough = is_gpu(job->on) && is_random(job) && search->turns >= 2;
    return search->count == 1 || out_of_turns || out_of_time || tied || won_again || close_enough;
}

static bool knock_out(struct search *search, struct error *error) {
    for (const struct round *round = rounds; !is_decided(search);) {
        if (!take_turn(search, round->length, error)) {
            return false;
        }
        drop_beaten_stores(search, DECISIVE_LEAD);
        if (is_late(search, most_seconds)) {
            round = &rounds[COUNT_OF(rounds) - 1];
            drop_slow(search, round);
        } else if (search->turns == round->last_turn) {
            drop_slow(search, round++);
        }
    }
    drop_beaten_stores(search, 1);
    return true;
}

/* Every search tries every variant, so what ran before cannot hide the best one. But a similar
 * job's winner counts as one turn won for its kind of store, and may end the search early. */
static bool search_among(struct group *group, const struct variant *variants, int count,
                         struct estimate *estimate, struct error *error) {
    const struct job *job = group->at[0].task->job;
    struct variant *favourite = is_gpu(job->on) ? &(struct variant){""} : last_winner(job);
    struct search search = {.group = group,
                            .request.slices = count_slices(job, estimate->pass_seconds),
                            .count = count,
                            .start = now_seconds(),
                            .favourite = favourite->name};
    for (int i = 0; i < count; i++) {
        const bool streams =
            job->executor->streams_stores != NULL && job->executor->streams_stores(&variants[i]);
        search.at[i] = (struct candidate){variants[i], i, streams, {0}, estimate->pass_seconds};
        search.streaming_lead += is_favourite(&search, &search.at[i]) ? (streams ? 1 : -1) : 0;
    }
    search.last_streamed = search.at[0].streams;
    if (!knock_out(&search, error)) {
        return false;
    }
    *favourite = search.at[0].variant;
    *estimate = (struct estimate){.pass_seconds = search.at[0].pass_seconds, .from_trials = true};
    return select_variant(group, search.at[0].variant, error);
}

/* Before a search, a rough time will do, and a CPU's whole pass over large arrays is long. A new
 * output gets its pages first, as the time of that is not the kernel's. */
static bool time_roughly(struct group *group, int variants, double *seconds, struct error *error) {
    const struct job *job = group->at[0].task->job;
    const bool slices =
        variants > 1 && !is_gpu(job->on) && !moves_pages(job) && footprint_bytes(job) >= GIB;
    for (int j = 0; j < group->count && slices && has_array(job->kernel, ARRAY_Z); j++) {
        struct task *task = group->at[j].task;
        if (task->array[ARRAY_Z][0]->filled <
                touched_in_segment(job, 0).count * job->step * job->element_bytes &&
            !fill_array(task, ARRAY_Z, CONTENT_POISON, error)) {
            return false;
        }
    }
    return time_one_pass(group, slices ? MIN(count_slices(job, INFINITY), FIRST_SLICES) : 1,
                         seconds, error);
}

/* Beyond the caches, `mul` does to memory just what `copy` does, and `triad` what `add` does. */
static bool moves_the_same(const struct job *last, const struct job *job) {
    return last->kernel != NULL && last->kernel != job->kernel &&
           last->kernel->kind == job->kernel->kind && last->kernel->shape == job->kernel->shape &&
           last->kernel->inputs == job->kernel->inputs && last->elements == job->elements &&
           !job->in_cache && are_alike(last, job, 1U << AXIS_KERNEL);
}

bool choose_variant(struct group *group, struct estimate *estimate, struct error *error) {
    const struct job *job = group->at[0].task->job;
    static struct outcome {
        struct job job;
        struct variant winner;
        struct estimate estimate;
    } last;
    if (moves_the_same(&last.job, job)) {
        *estimate = last.estimate;
        return select_variant(group, last.winner, error);
    }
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
        !time_roughly(group, count, &estimate->pass_seconds, error)) {
        return false;
    }
    /* Migration takes the time whatever the kernel does, and each trial would have to undo it. */
    if (count > 1 && !moves_pages(job) && !search_among(group, variants, count, estimate, error)) {
        return false;
    }
    last = (struct outcome){*job, group->at[0].task->variant, *estimate};
    return true;
}
