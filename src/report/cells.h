/* Tables with many figures on a line: matrices, and those of the presets levels and health. A cell
 * has room for one mark, so all its notes are one footnote. */
#pragma once

#include "report/points.h"

enum { MARK_WIDTH = sizeof "[1]" - 1, NO_ROOM_FOR_NOTE = -1 };

struct table_cell {
    char figure[16]; /* or "failed" or "skipped"; empty if there is no such row */
    finding_set flags;
    char notes[sizeof(struct error)];
};

struct table_cell cell_of(const struct row *row);
/* The number of its footnote: 0 if it needs none, or NO_ROOM_FOR_NOTE. */
int mark_cell(struct footnotes *footnotes, const struct table_cell *cell);

struct cell_line {
    char text[4 * SCREEN_COLUMNS];
};

/* Adds `text` so that it ends `width` columns further on, and then the mark. A long text, such as a
 * heading, takes up the spaces before it. */
void append_cell(struct cell_line *line, int width, const char *text, int mark);
void write_cell_line(FILE *out, struct cell_line *line);
