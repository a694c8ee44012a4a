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
#define MATRIX                                                                             \
    .labels = WORK | PLACES, .apart = BY(UNIT) | BY(BACKEND), .kept = PLACES - BY(RUNNER), \
    .columns = PER_PLACE
static const struct table_view matrix = {MATRIX, .timing = AFTER_ITS_SET};
/* A line for all the jobs that should run alike, however many ranks and GPUs there are. */
static const struct table_view ranks = {
    .labels = BY(DEVICE) | WORK | BY(LINK) | BY(RUNNER),
    .apart = BY(DEVICE) | BY(UNIT) | BY(BACKEND),
    .across = DIMENSIONS,
    .columns = IN_RANKS,
};

/* A preset's tables take only the rows that they have labels for. Typed options can make others. */
static bool is_in_a_level(const struct row *row) {
    const int64_t size = row->asked[AXIS_SIZE];
    const bool is_own = reach_of(row) == REACH_OWN && row->asked[AXIS_BACKEND] <= BACKEND_DEVICE;
    bool over_host_link = row->asked[AXIS_BACKEND] == BACKEND_PINNED && is_gpu(runner_of(row)) &&
                          !varies(row, AXIS_FROM) && !varies(row, AXIS_TO);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const struct places *places = side_places(row, side);
        over_host_link &= places->count == 0 ||
                          (places->count == 1 && (places->at[0].kind == PLACE_CPU ||
                                                  same_place(places->at[0], runner_of(row))));
    }
    return (level_of_size(size) > 0 || (size == AUTO && row->size_percent == 0)) &&
           (is_own || over_host_link) && !in_join(row) && !row->both_ways;
}

static bool is_level(const struct row *row) {
    return is_in_a_level(row) && !is_under_load(row);
}

static bool is_check(const struct row *row) {
    return row->context.varying >> (AXIS_KERNEL + 1) == 0 && !is_under_load(row);
}

static bool is_mix(const struct row *row) {
    return is_level(row) && runner_of(row).kind == PLACE_CPU && row->asked[AXIS_SIZE] == AUTO &&
           row->asked[AXIS_RANDOM] < 0 && is_tuned(kernel_of(row)) &&
           kernel_of(row)->shape != SHAPE_UPDATE;
}

/* Kernels with several inputs are there only for their mix. */
static bool is_of_cpu(const struct row *row) {
    return row->distance > 0 || (is_in_a_level(row) && runner_of(row).kind == PLACE_CPU &&
                                 !(is_mix(row) && kernel_of(row)->inputs > 1));
}

static bool is_of_gpu(const struct row *row) {
    return is_in_a_level(row) && is_gpu(runner_of(row));
}

static bool is_between_nodes(const struct row *row) {
    return runner_of(row).kind == PLACE_NUMA && varies(row, AXIS_MEMORY) && !in_join(row);
}

static bool is_between_gpus(const struct row *row) {
    return reach_of(row) == REACH_PEER_LINK && varies(row, AXIS_FROM) && !in_join(row);
}

static bool is_between_ranks(const struct row *row) {
    return row->context.listed_rank >= 0;
}

/* What a survey's labels do not say otherwise. Only typed options give these a column. */
#define OTHER_SETTINGS \
    (SETTINGS - BY(KERNEL) - BY(SIZE) - BY_AXIS(RANDOM) - BY_AXIS(LOAD) - BY_AXIS(LOAD_PERCENT))

const struct table_view late_views[] = {
    {VIEW_LEVELS, is_level, .labels = BY(DEVICE) | BY(LEVEL) | BY(RUNNER) | (SETTINGS - BY(SIZE)),
     .apart = BY(DEVICE), .kept = BY(LEVEL) | BY(KERNEL), .across = BY_KERNEL,
     .columns = PER_PLACE},
    {VIEW_HEALTH, is_check, .labels = BY(KIND) | BY(PART) | BY(CHECK), .apart = BY(KIND),
     .kept = BY(PART) | BY(CHECK), .across = BY_CHECK, .columns = PER_PLACE},
    {VIEW_SURVEY, is_of_cpu, "The CPU", .labels = BY(USE) | OTHER_SETTINGS | BY(ACCESS),
     .kept = BY(USE) | BY(ACCESS), .across = BY_ACCESS, .columns = TYPICAL},
    {VIEW_SURVEY, is_mix, "Reads and writes mixed", .labels = BY(USE) | OTHER_SETTINGS | BY(MIX),
     .kept = BY(USE) | BY(MIX), .across = BY_MIX, .columns = TYPICAL},
    {VIEW_SURVEY, is_between_nodes, "NUMA nodes", MATRIX,
     .across = BY_RUNNER + AXIS_MEMORY - AXIS_ON},
    {VIEW_SURVEY, is_of_gpu,
     .labels = BY(DEVICE) | BY(USE) | OTHER_SETTINGS | BY(RUNNER) | BY(ACCESS), .apart = BY(DEVICE),
     .kept = BY(USE) | BY(ACCESS), .across = BY_ACCESS, .columns = TYPICAL, .merges_runners = true},
    {VIEW_SURVEY, is_between_gpus, "Between GPUs", MATRIX,
     .across = BY_RUNNER + AXIS_FROM - AXIS_ON},
    /* In any run of several ranks, beside its other tables. */
    {VIEW_PLAIN, is_between_ranks, .labels = WORK | BY(RANK) | BY(OWNER),
     .apart = BY(UNIT) | BY(BACKEND), .kept = BY(RANK) | BY(OWNER), .across = BY_OWNER,
     .columns = PER_PLACE},
};

unsigned late_views_of(const struct output_options *options, bool of_any_rank,
                       const struct row *row) {
    unsigned views = 0;
    for (int i = 0; i < LATE_VIEWS && !is_window(row); i++) {
        const struct table_view *view = &late_views[i];
        const bool is_wanted = view->preset == VIEW_PLAIN
                                   ? of_any_rank
                                   : !of_any_rank && view->preset == options->view;
        const bool is_in = is_part(row) ? view->preset == VIEW_HEALTH
                                        : (of_any_rank || !options->verbose) && view->takes(row);
        views |= (unsigned)(is_wanted && is_in) << i;
    }
    return views;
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
