/* Views: how points are arranged in tables, and which view each point gets. */
#pragma once

#include "plan/output_options.h"
#include "report/figures.h"

/* When a view's tables can be written. */
enum view_timing {
    LINE_BY_LINE,  /* no later case adds a cell to a line */
    AFTER_ITS_SET, /* of options, and any that follow with the same lists */
    AFTER_ALL_SETS,
};

/* Of the labels that are neither `apart` nor `across`, those that all of a table's points share
 * make its heading, and the rest go down. Points with the same labels become one cell. */
struct table_view {
    /* Only for late_views: */
    enum view preset;
    bool (*takes)(const struct row *row);
    const char *title; /* NULL to name the processors */

    dimension_set labels;  /* that points are told apart by */
    dimension_set apart;   /* each value gets a table; they are the first dimensions of `labels` */
    dimension_set kept;    /* they stay out of the heading even while they have one value */
    enum dimension across; /* DIMENSIONS for none */
    unsigned columns;      /* the places of its columns of figures */
    enum view_timing timing;
    bool keeps_repeats;  /* points with the same labels get a line each */
    bool merges_runners; /* processors share a line, but for those that differ from the rest */
    int runner_kind;     /* the CPU, NUMA nodes and GPUs share a table only in a matrix */
};

/* Those that are written at the end, after all other tables and in this order. */
enum { LATE_VIEWS = 8 };
extern const struct table_view late_views[LATE_VIEWS];
/* Those that the row belongs in, a bit each. In a run of one rank it is then in no other table. */
unsigned late_views_of(const struct output_options *options, bool of_any_rank,
                       const struct row *row);

/* Does a case with several jobs get one cell, for its total? */
bool shows_only_total(const struct output_options *options, const struct row *job);
struct table_view view_of(const struct output_options *options, const struct machine *machine,
                          const struct point *point);
