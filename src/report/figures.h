/* The numbers that a table can show, and the columns that show them. */
#pragma once

#include "report/labels.h"

enum figure {
    LEAD, /* nanoseconds for latency; else GB/s, which over a GPU's link is the link's */
    KERNEL_RATE,
    LINK_RATE,
    BEST,
    LOAD_RATE,
    RANKS_TOTAL,
    PASS_TIME,
    ACCESSES,
    ARRAY_BYTES,
    THREADS,
    SPREAD,
    OF_PEAK,
    OF_LINK_PEAK,
    FIGURES,
};

struct figures {
    double value[FIGURES]; /* NaN where it has none */
    unsigned telling;      /* a bit for each that says enough to be worth a column */
    const char *unit;      /* of the lead */
    const char *word;      /* stands for a lead that it lacks, or is a part's verdict; else NULL */
    bool in_ns, leads_with_link;
};

struct figures figures_of(const struct point *point);
/* Those that are worth a footnote. */
finding_set flags_of(const struct point *point, const struct row *gravest);

/* How several points become one cell. */
enum summary_rule { WORST, LEAST, MEDIAN, MOST, HOW_MANY };

/* Where a column may stand. A view picks its columns by these. */
enum column_place {
    IN_LIST = 1 << 0,    /* nothing goes across */
    IN_VERBOSE = 1 << 1, /* the same */
    IN_RANKS = 1 << 2,
    PER_PLACE = 1 << 3, /* under each label that goes across */
    PER_WAY = 1 << 4,
    AFTER_PLACES = 1 << 5, /* once, for the whole line */
    AFTER_WAYS = 1 << 6,
    TYPICAL = 1 << 7, /* as PER_PLACE, where a cell stands for points that are alike */
    AFTER_ANY = AFTER_PLACES | AFTER_WAYS,
};

struct figure_column {
    enum figure figure;
    const char *header; /* NULL for the unit of the lead */
    struct phrase (*text)(double value);
    unsigned places;
    enum summary_rule rule;
    const char *rule_name; /* stands above the header where the cell is of several points */
    int dispensable;       /* as in struct grid_column */
};

/* About four digits. */
struct phrase figure_text(double figure);
struct phrase whole_text(double count);
struct phrase size_text(double bytes);

/* In the order of a table. A last one has no `text`. */
extern const struct figure_column figure_columns[];
