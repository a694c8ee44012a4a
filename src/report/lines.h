/* The columns of the table that has a line per point. Lines are written as their cases end, so a
 * group starts with the columns that its first case needs, and gains any that a later one does. */
#pragma once

#include "report/points.h"

/* On the left, labels say what was measured: these, with one for each axis in the middle. */
enum { LABEL_KERNEL, LABEL_ON, LABEL_DIRECTION, LABEL_AXES };
enum { LABEL_WINDOW = LABEL_AXES + AXIS_COUNT, LABEL_VARIANT, LABEL_COUNT };

struct line_layout {
    bool verbose;
    int label_widths[LABEL_COUNT]; /* 0 for a column that is left out */
    unsigned figures;              /* a bit for each column of figures that is shown */
};

/* Adds what the point needs. True if that changes the heading line. */
bool widen_layout(struct line_layout *layout, const struct point *point);
void write_column_headings(FILE *out, const struct line_layout *layout);
/* `marks` are its footnotes' numbers. Only the first line of a case names the kernel. */
void write_point(FILE *out, const struct line_layout *layout, const struct point *point,
                 bool starts_case, const char *marks);
