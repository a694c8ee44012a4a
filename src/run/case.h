/* What the files of this folder share. */
#pragma once

#include "run/resume.h"

struct run {
    struct judge *judge;
    const struct ranks *ranks;
    struct earlier_run *earlier;
    int case_number;
    int stopped_by; /* a signal */
    bool unwritten; /* an output has failed */
    bool any_measured;
    /* Of the case in hand: */
    struct measurement measurement;
    struct window_tally windows[MAX_JOBS];
};

/* case.c. `second_tries` is NULL, or by job what other rows require of a case that is measured
 * again. */
void measure_case(struct run *run, const struct bench_case *bench,
                  const struct second_try *second_tries);
/* False if the file that the run resumes lacks the case. */
bool take_from_file(struct run *run, const struct bench_case *bench,
                    const struct second_try *second_tries);

/* deliver.c. Brings every rank's rows to rank 0, for the verdict and the outputs. */
void deliver_rows(struct run *run, const struct rows *rows);
/* For the verdict alone. */
void deliver_recalled_rows(struct run *run, const struct rows *rows);
/* Ends the judging, and writes the rows of the parts. */
void deliver_verdict(struct run *run, int stopped);
