/* From rows to their statuses, the verdict on each part, and the exit status. */
#pragma once

#include "judge/ledger.h"
#include "judge/verdict.h"
#include "results/results.h"

struct judge {
    const struct plan *plan;
    const struct ranks *ranks;
    const struct run_facts *facts;
    struct standards standards;
    struct verdict verdict;
    struct ledger ledger; /* rank 0's; closed in a run of one rank without a verdict */

    /* Of this rank's cases: */
    struct listed_value *listed[AXIS_COUNT];
    int listed_count[AXIS_COUNT];
    bool any_ran;
};

/* Every rank starts and ends, once the standards are loaded and the plan is made. */
void judge_start(struct judge *judge, const struct option_set *typed);
/* On rank 0, for every rank's judged rows. */
void weigh_row(struct judge *judge, const struct row *row);
/* `stopped` is the status of a run that did not reach its end, else 0. On rank 0, `take` gets the
 * row of each part if the run has a verdict. */
void judge_end(struct judge *judge, int stopped, void (*take)(struct row *, void *), void *context);
void judge_free(struct judge *judge);

/* inventory.c. Each tells rank 0's ledger of this rank's parts: all that it has, and those for
 * which the reference has a row that no rank of the machine measured. */
void enter_parts(struct judge *judge);
void enter_missing_rows(struct judge *judge);

/* unmeasured.c. On every rank, for each of its cases; `error` is what kept it from running. */
void note_case(struct judge *judge, const struct bench_case *bench, const struct error *error);
/* Gives rank 0 a complaint for each value on the command line that led to no measurement. */
void gather_complaints(struct judge *judge);
PRINTF_LIKE(2) void complain(struct complaints *complaints, const char *format, ...);
void free_listed_values(struct judge *judge);
