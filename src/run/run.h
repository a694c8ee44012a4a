/* Takes a plan's cases through measuring, judging and writing. All ranks take each step. */
#pragma once

#include "report/output.h"

/* resume.c. What --resume found in its file; only rank 0 has it. */
struct earlier_run {
    struct earlier_rows {
        struct earlier_row *at; /* sorted by key */
        int count;
    } done, bad_windows, gaps;
};

bool read_earlier_run(struct earlier_run *earlier, const struct output_options *output,
                      const struct run_facts *facts, struct error *error);
/* If every rank's rows of the case are in the file, gives this rank's their earlier outcome.
 * If not, it gives them the status and the faults of the windows that an interrupted run left. */
bool recall_case(struct earlier_run *earlier, const struct ranks *ranks, const struct rows *rows);
/* Does the file have this row for a missing part already? */
bool recall_gap(struct earlier_run *earlier, const struct row *row);
void free_earlier_run(struct earlier_run *earlier);

/* run.c. Returns the exit status. `earlier` is NULL without --resume. */
int run_plan(struct judge *judge, struct machine *machine, struct earlier_run *earlier);
