/* The line on a terminal that says how far a run has come. */
#pragma once

#include "report/layout.h"

/* Overwrites the terminal's current line. `elapsed` is 0 when the case starts, and later the
 * seconds for which it has been sampled. A `number` above `total` is a health check's second try.
 */
void write_progress(FILE *terminal, const struct bench_case *bench, int number, int total,
                    double elapsed);
