/* Views: how points are arranged in tables, and which view each point gets. */
#pragma once

#include "plan/output_options.h"
#include "report/figures.h"

/* When a view's tables can be written. */
enum view_timing {
    LINE_BY_LINE,  /* no later case adds a cell to a line */
    AFTER_ITS_SET, /* of options, and any that follow with the same lists */
    AFTER_ALL_SETS,
    AT_THE_END, /* and after all other tables */
};

/* Of the labels that are neither `apart` nor `across`, those that all of a table's points share
 * make its heading, and the rest go down. Points with the same labels become one cell. */
struct table_view {
    dimension_set labels;  /* that points are told apart by */
    dimension_set apart;   /* each value gets a table; they are the first dimensions of `labels` */
    dimension_set kept;    /* they stay out of the heading even while they have one value */
    enum dimension across; /* DIMENSIONS for none */
    unsigned columns;      /* the places of its columns of figures */
    enum view_timing timing;
    bool keeps_repeats; /* points with the same labels get a line each */
    int runner_kind;    /* the CPU, NUMA nodes and GPUs share a table only in a matrix */
};

/* Does the row belong in the table of --preset levels or health? */
bool has_presets_view(const struct output_options *options, const struct row *row);
/* Does a case with several jobs get one cell, for its total? */
bool shows_only_total(const struct output_options *options, const struct row *job);
struct table_view view_of(const struct output_options *options, const struct machine *machine,
                          const struct point *point);
/* Under `each-rank`, a point is in this one too. */
extern const struct table_view rank_pairs;
