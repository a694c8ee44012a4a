/* Arranges points in tables as their view says, in the manner of a pivot table. */
#pragma once

#include "report/notes.h"
#include "report/views.h"

struct pivot {
    struct table_view view;
    struct entry *entries; /* one for each point */
    int count;
    struct known_label *labels[DIMENSIONS]; /* lists, in the order of a table */
};

/* One output. A table with the heading and the columns of the last one goes on under them. */
struct sheet {
    struct page page;
    struct notes notes;
    bool is_verbose;
    uint64_t last_title, last_heading, last_header; /* hashes */
    double least_bytes, most_bytes; /* per array, in that heading; NaN if it has none */
};

/* Both are false if there is no memory. `gravest` gives the point its status and its flags. */
bool pivot_add(struct pivot *pivot, const struct point *point, const struct row *gravest,
               const char *notes);
/* Empties the pivot. */
bool pivot_write(struct pivot *pivot, struct sheet *sheet);
