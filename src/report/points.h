/* What one line or cell of a table stands for. Mostly that is one row. Under --load a chase and its
 * load have a row each, and are shown as one point of the curve. */
#pragma once

#include "report/layout.h"

struct point {
    const struct row *row;
    const struct row *load; /* NULL without --load, and at 0% */
    finding_set flags;      /* of both */
    char notes[sizeof(struct error)];
};

/* `rows` are one case's, on one rank. The points stay valid while the rows do. */
int count_points(const struct row *rows, int count);
struct point point_at(const struct row *rows, int count, int index);

/* 0 at 0%; NaN without --load. */
double load_gbps(const struct point *point);

/* What the points of a group say about how they ran, to be written once under the group. */
struct load_remarks {
    char chasers[3][32];
    int chaser_count; /* may exceed the names that are kept */
    char load[240];
};

void add_load_remarks(struct load_remarks *remarks, const struct point *point);
/* Writes nothing without --load. Empties the remarks. */
void write_load_remarks(FILE *out, struct load_remarks *remarks);
