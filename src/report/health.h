/* The table of --preset health, which fits one screen. A processor's rows come from several sets of
 * options, so all are held until the run ends. */
#pragma once

#include "report/layout.h"

/* `rows` are one case's. Typed options can make cases that this table has no cell for. */
bool belongs_in_health(const struct row *rows, int count);
/* False if there is no memory. */
bool health_add(const struct row *row);
void write_health(FILE *out);
