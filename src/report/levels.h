/* The tables of --preset levels. A processor's rows come from several sets of options, so all are
 * held until the run ends. */
#pragma once

#include "report/layout.h"

/* `rows` are one case's. Typed options can make cases that these tables have no cell for. */
bool belongs_in_levels(const struct row *rows, int count);
/* False if there is no memory. */
bool levels_add(const struct row *row);
void write_levels(FILE *out);
