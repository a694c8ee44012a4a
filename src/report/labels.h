/* What tells one figure from another in a table, in words. */
#pragma once

#include "results/results.h"

/* What one figure stands for. Mostly that is one row. */
struct point {
    const struct row *row;         /* has the figure */
    const struct row *job;         /* says what ran: for a total, the first of its jobs */
    const struct row *load;        /* beside a chase; NULL without --load, and at 0% */
    const struct row *const *jobs; /* that ran together on its rank, loads aside */
    int job_count;
    bool stands_alone; /* a total whose jobs are not shown */
    bool of_any_rank;  /* ranks number their GPUs differently, so places are named from the job's
                          side */
    bool has_windows;  /* its run has */
};

/* Are several processors at work in it? Both ways of one link do not count. */
bool is_join(const struct point *point);

/* Lines are sorted by their labels in this order. */
enum dimension {
    BY_KIND, /* of processor */
    BY_DEVICE,
    BY_UNIT,
    BY_BACKEND,
    BY_LEVEL,
    BY_USE, /* a level and what is done in it, or the distance between two cores */
    BY_PART,
    BY_JOIN,
    BY_ROUTE,  /* the places that do not vary */
    BY_KERNEL, /* the axes that follow the kernel's have a dimension each */
    BY_SIZE = BY_KERNEL + AXIS_SIZE - AXIS_KERNEL,
    BY_CODE = BY_KERNEL + AXIS_COUNT - AXIS_KERNEL,
    BY_LINK, /* what keeps ranks' rows from being alike */
    BY_WINDOW,
    BY_RANK,
    BY_RUNNER, /* the axes of places have one each */
    BY_OWNER = BY_RUNNER + AXIS_TO - AXIS_ON + 1,
    BY_CHECK,
    BY_ACCESS, /* the kernel, or the one that stands for it in a survey */
    BY_MIX,    /* of reads and writes */
    BY_REPEAT, /* the same case, asked for again */
    DIMENSIONS,
};

typedef uint64_t dimension_set;
#define BY(name) ((dimension_set)1 << BY_##name)
#define BY_AXIS(name) (BY(KERNEL) << (AXIS_##name - AXIS_KERNEL))

struct label {
    char text[200];   /* in a column; empty if the dimension does not apply */
    char phrase[240]; /* in a heading; empty if that need not say it */
    int order; /* not negative; among its dimension's labels; equals stay in the order of the run */
};

struct label label_of(const struct point *point, enum dimension dimension);
enum dimension dimension_of(enum axis_id axis);
/* Of its column. */
const char *dimension_header(enum dimension dimension);
/* What a matrix says about the labels across; empty for any other table. */
const char *dimension_legend(enum dimension across);

static inline bool varies(const struct row *row, enum axis_id axis) {
    return (row->context.varying >> axis & 1) != 0;
}

/* "gpu0-3", or "gpu0" if that is the last too. */
struct phrase run_text(struct place first, int last);
/* The values of a job's varying options, kernel and places aside: "float, 16 KiB". */
struct phrase varied_text(const struct run_facts *facts, const struct bench_case *bench);
