/* What the files of this folder share. */
#pragma once

#include "run/resume.h"

/* A case from when the plan makes it until its rows have been delivered. */
struct live_case {
    struct bench_case bench;
    int number;
    struct measurement measurement;
    struct window_tally windows[MAX_JOBS];
    /* Of its samples that have been checked: */
    struct rows rows;
    struct sample_log intervals; /* for the total of all ranks */
};

enum { MOST_CASES_IN_TURNS = 32 };

struct run {
    struct judge *judge;
    const struct ranks *ranks;
    struct earlier_run *earlier;
    int case_number;
    int stopped_by; /* a signal */
    bool unwritten; /* an output has failed */
    bool any_measured;
    /* The first are waiting to be measured, and the one after them has room for the next. */
    struct live_case *cases[MOST_CASES_IN_TURNS + 1];
    int waiting;
    struct bench_case widest; /* of the waiting ones: see plan/turns.h */
};

static inline bool goes_on(const struct run *run) {
    return !run->unwritten && run->stopped_by == 0;
}

/* turns.c. The case after the waiting ones joins them, once those that it cannot join have been
 * measured. `second_tries` is NULL, or by job what other rows require of a case that is measured
 * again. */
void queue_case(struct run *run, const struct second_try *second_tries);
void measure_waiting(struct run *run, const struct second_try *second_tries);

/* case.c. Samples until the case has that share of all the samples that it needs, and renews
 * `rows`, which are its own or those of a second try. */
void sample_until(struct run *run, struct live_case *live, double share, struct rows *rows,
                  const struct second_try *second_tries);
/* Measures it again if its rows call for that. */
void try_again(struct run *run, struct live_case *live);
/* False if the file that the run resumes lacks the case. */
bool take_from_file(struct run *run, struct live_case *live, const struct second_try *second_tries);

/* deliver.c. Brings every rank's rows to rank 0, for the verdict and the outputs. */
void deliver_rows(struct run *run, const struct rows *rows, const struct sample_log *intervals);
/* For the verdict alone. */
void deliver_recalled_rows(struct run *run, const struct rows *rows);
/* Gives the outputs the rows of the waiting cases, to write if the run must end at once. */
void hold_rows(struct run *run);
/* Ends the judging, and writes the rows of the parts. */
void deliver_verdict(struct run *run, int stopped);
/* See show_progress. */
void note_progress(const struct run *run, const struct live_case *live, int number, double elapsed);
