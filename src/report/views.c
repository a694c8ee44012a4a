#include "report/views.h"

#include "job/job.h"

#define SETTINGS (BY(CODE) - BY(KERNEL))
#define PLACES (BY(OWNER) - BY(RUNNER))
#define WORK (BY(UNIT) | BY(BACKEND) | BY(JOIN) | BY(ROUTE) | SETTINGS | BY(WINDOW))

enum {
    PLACE_AXES = (2 << AXIS_TO) - (1 << AXIS_ON),
    /* Ways of doing the same work, which are read side by side. */
    WAY_AXES = 1 << AXIS_LOAD | 1 << AXIS_MIGRATE | 1 << AXIS_ADVISE | 1 << AXIS_LAUNCH |
               1 << AXIS_VARIANT,
};

static const struct table_view plain = {
    .labels = BY(DEVICE) | WORK | PLACES,
    .apart = BY(DEVICE) | BY(UNIT) | BY(BACKEND),
    .across = DIMENSIONS,
    .columns = IN_LIST,
    .keeps_repeats = true,
};
/* The last list of places goes across. */
static const struct table_view matrix = {
    .labels = WORK | PLACES,
    .apart = BY(UNIT) | BY(BACKEND),
    .kept = PLACES - BY(RUNNER),
    .columns = PER_PLACE,
    .timing = AFTER_ITS_SET,
};
static const struct table_view levels = {
    .labels = BY(DEVICE) | BY(LEVEL) | BY(RUNNER) | (SETTINGS - BY(SIZE)),
    .apart = BY(DEVICE),
    .kept = BY(LEVEL) | BY(KERNEL),
    .across = BY_KERNEL,
    .columns = PER_PLACE,
    .timing = AT_THE_END,
};
static const struct table_view health = {
    .labels = BY(KIND) | BY(PART) | BY(CHECK),
    .apart = BY(KIND),
    .kept = BY(PART) | BY(CHECK),
    .across = BY_CHECK,
    .columns = PER_PLACE,
    .timing = AT_THE_END,
};
/* A line for all the jobs that should run alike, however many ranks and GPUs there are. */
static const struct table_view ranks = {
    .labels = BY(DEVICE) | WORK | BY(LINK) | BY(RUNNER),
    .apart = BY(DEVICE) | BY(UNIT) | BY(BACKEND),
    .across = DIMENSIONS,
    .columns = IN_RANKS,
};
const struct table_view rank_pairs = {
    .labels = WORK | BY(RANK) | BY(OWNER),
    .apart = BY(UNIT) | BY(BACKEND),
    .kept = BY(RANK) | BY(OWNER),
    .across = BY_OWNER,
    .columns = PER_PLACE,
    .timing = AT_THE_END,
};

static bool is_level(const struct row *row) {
    const int64_t size = row->asked[AXIS_SIZE];
    const bool is_own = reach_of(row) == REACH_OWN && row->asked[AXIS_BACKEND] <= BACKEND_DEVICE;
    const bool over_host_link = row->asked[AXIS_BACKEND] == BACKEND_PINNED &&
                                is_gpu(runner_of(row)) &&
                                row->context.case_side[SIDE_FROM].places.at[0].kind == PLACE_CPU;
    return (level_of_size(size) > 0 || (size == AUTO && row->size_percent == 0)) &&
           (is_own || over_host_link) && !in_join(row) && !row->both_ways;
}

/* Typed options can make cases that those views have no labels for. */
bool has_presets_view(const struct output_options *options, const struct row *row) {
    if (!is_part(row) && (options->verbose || is_window(row) || is_under_load(row))) {
        return false;
    }
    return options->view == VIEW_HEALTH
               ? row->context.varying >> (AXIS_KERNEL + 1) == 0
               : options->view == VIEW_LEVELS && !is_part(row) && is_level(row);
}

/* Under --time a case is long, so its line must not wait for the next case's cell. */
static bool may_wait(const struct output_options *options, const struct row *job) {
    return !options->verbose && !(job->time_s > 0);
}

bool shows_only_total(const struct output_options *options, const struct row *job) {
    return may_wait(options, job) && (job->context.varying & PLACE_AXES) != 0 &&
           (varies(job, AXIS_ON) || job->both_ways);
}

static enum dimension last_of(unsigned axis_set) {
    return dimension_of(31 - __builtin_clz(axis_set));
}

struct table_view view_of(const struct output_options *options, const struct machine *machine,
                          const struct point *point) {
    const struct row *job = point->job;
    const unsigned lists = may_wait(options, job) ? job->context.varying : 0;
    const int kind = MIN(runner_of(point->jobs[0]).kind, PLACE_GPU);
    const bool others_follow = (lists >> AXIS_ON & 1) != 0 && kind != PLACE_CPU &&
                               (kind != PLACE_GPU || machine->most_own_gpus > 1);
    struct table_view view = point->of_any_rank ? ranks : plain;
    if (point->of_any_rank && options->view == VIEW_HEALTH && may_wait(options, job)) {
        view.timing = AFTER_ALL_SETS; /* each has only a case or two */
        return view;
    }
    if (!point->of_any_rank && has_presets_view(options, job)) {
        return options->view == VIEW_HEALTH ? health : levels;
    }
    if (!point->of_any_rank && __builtin_popcount(lists & PLACE_AXES) > 1) {
        view = matrix;
        view.across = last_of(lists & PLACE_AXES);

        return view;
    }
    view.runner_kind = kind;
    view.timing = others_follow ? AFTER_ITS_SET : LINE_BY_LINE;
    /* A table that is written a few lines at a time needs its columns from the first line on. */
    view.kept = BY(WINDOW) | BY(CODE);
    for (enum axis_id axis = AXIS_MEMORY; axis < AXIS_COUNT; axis++) {
        view.kept |= (dimension_set)varies(job, axis) << dimension_of(axis);
    }
    if (point->of_any_rank) {
        return view;
    }
    if (options->verbose) {
        view.labels |= BY(CODE);
        view.columns = IN_VERBOSE;
    } else if (others_follow || (is_join(point) && !point->stands_alone)) {
        view.across = BY_RUNNER;
        view.columns = PER_PLACE | AFTER_PLACES;
    } else if ((lists & WAY_AXES) != 0) {
        view.across = last_of(lists & WAY_AXES);
        view.columns = PER_WAY | AFTER_WAYS;
        view.timing = AFTER_ITS_SET;
    }
    return view;
}
