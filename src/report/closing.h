/* The lines that end a run. */
#pragma once

#include "report/format.h"
#include "report/layout.h"

/* The parts that stand out, for a table that has no line for each. */
void write_named_parts(struct page page, const struct verdict *verdict, bool of_many_ranks);
/* What was verified, and the verdict. */
void write_closing_line(struct page page, const struct ending *ending);
/* A table always ends with that line. Beside other formats, the rows and the exit status mostly say
 * it all; but an earlier run's rows are not shown, and a pass may have left something unchecked. */
bool needs_closing_line(const struct ending *ending);
