/* Draws a rectangle of texts, within the screen's width or as a Markdown table. */
#pragma once

#include "report/layout.h"

enum { HEADER_LINES = 2, MOST_DISPENSABLE = 3 };

struct grid_cell {
    const char *label; /* if NULL, the cell holds `figure` */
    char figure[24];
    char marks[40]; /* "[1,3]" */
};

struct grid_column {
    const char *header[HEADER_LINES]; /* NULL where it has none */
    int dispensable; /* where lines are too long, those with the highest number are left out */
    int width, marks_width; /* for write_grid's use */
};

/* The first columns label the lines, and the rest hold figures. */
struct grid {
    struct grid_column *column;
    int columns, labels;
    struct grid_cell *cell; /* line by line */
    int lines;
};

/* Leaves out the header if its hash is `*last_header`, so that a table can be continued. */
void write_grid(struct page page, const struct grid *grid, uint64_t *last_header);
