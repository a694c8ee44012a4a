/* The lines that end a run. */
#pragma once

#include "report/layout.h"

/* The processors that stand out, in a run of many ranks. */
void write_outliers(FILE *out, const struct verdict *verdict);
/* The parts that went unmeasured, unless the closing line is about them. */
void write_gaps(FILE *out, const struct verdict *verdict);
/* What was verified, and the verdict. `write_error` is NULL unless the results could not be
 * written.
 */
void write_closing_line(FILE *out, const struct verdict *verdict, const char *write_error);
/* A table always ends with that line. Beside other formats, the rows and the exit status mostly say
 * it all; but an earlier run's rows are not shown, and a row can be slow with a figure above its
 * floor. */
bool needs_closing_line(const struct verdict *verdict, const char *write_error);
