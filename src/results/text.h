/* Rows as text: for the writers, and for the notes that explain a verdict. */
#pragma once

#include "results/columns.h"

struct cell {
    char text[2400];
};

/* A cell as CSV shows it before quoting; "" if unknown. Valid while the row and `room` are. */
const char *cell_text(const struct row *row, const struct column *column, struct cell *room);
/* "in-cache; noisy" */
struct cell flags_text(const struct row *row);
/* The whole `notes` column. */
struct cell notes_text(const struct row *row);

/* "gpu0+gpu1", "all-gpus" */
struct phrase row_places_text(const struct row_places *field);
/* "numa0+numa2" */
struct phrase nodes_text(const struct node_set *nodes);
/* As its column shows it: empty where the axis does not apply. */
struct phrase asked_text(const struct row *row, enum axis_id axis);
/* " from cpu to gpu1", less the runner's own memory. */
struct phrase route_text(const struct row *row);
/* "triad on gpu0 (device)". */
struct phrase row_description(const struct row *row);
