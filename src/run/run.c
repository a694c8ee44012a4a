/* The order of a run: the plan's cases, those that need a second try, and the verdict. */
#include "run/run.h"

#include "plan/turns.h"
#include "report/output.h"
#include "run/case.h"
#include "run/signals.h"

#include <stdlib.h>
#include <string.h>

/* False if no rank has a job in it, or if the run must stop. */
static bool start_case(struct run *run, const struct bench_case *bench) {
    struct {
        double has_jobs, unwritten, signal;
    } any = {bench->job_count > 0, run->unwritten, stop_signal};
    AGREE(run->ranks, any);
    run->stopped_by = (int)any.signal;
    run->unwritten = any.unwritten > 0;
    run->case_number += any.has_jobs > 0;
    return any.has_jobs > 0 && goes_on(run);
}

static void take_case(struct run *run, const struct bench_case *bench,
                      const struct second_try *second_tries) {
    struct live_case *live = run->cases[run->waiting];
    copy_case(&live->bench, bench);
    live->number = run->case_number;
    memset(live->windows, 0, bench->job_count * sizeof *live->windows);
    if (run->earlier != NULL && take_from_file(run, live, second_tries)) {
        return;
    }
    if (!run->judge->plan->request->dry_run) {
        queue_case(run, second_tries);
        return;
    }
    if (run->ranks->rank == 0 && bench->job_count > 0) {
        list_case(run->judge->facts, bench, run->case_number);
    }
    note_case(run->judge, bench, &bench->skip);
}

static bool run_case(const struct bench_case *bench, void *context) {
    struct run *run = context;
    if (!start_case(run, bench)) {
        return goes_on(run);
    }
    take_case(run, bench, NULL);
    return run->stopped_by == 0;
}

struct second_round {
    struct run *run;
    int planned_cases;
};

/* A case is measured again if other rows showed a job of it to be slow. Its new rows have its
 * number plus that of the plan's last case. */
static bool retry_case(const struct bench_case *bench, void *context) {
    const struct second_round *round = context;
    struct run *run = round->run;
    if (!start_case(run, bench)) {
        return goes_on(run);
    }
    const struct ledger *ledger = &run->judge->ledger;
    struct second_try *all = NULL;
    for (const struct retry *at = ledger->retries; at < ledger->retries + ledger->retry_count;
         at++) {
        if (at->case_number == run->case_number - round->planned_cases &&
            (all != NULL || (all = calloc(run->ranks->count, MAX_JOBS * sizeof *all)) != NULL) &&
            all[at->rank * MAX_JOBS + at->job].finding == 0) {
            all[at->rank * MAX_JOBS + at->job] = at->second_try;
        }
    }
    if (most_on_any_rank(run->ranks, all != NULL) > 0) {
        struct second_try mine[MAX_JOBS];
        run->ranks->scatter(all, sizeof mine, mine);
        take_case(run, bench, mine);
    }
    free(all);
    return run->stopped_by == 0;
}

static int stopping_status(const struct run *run) {
    return most_on_any_rank(run->ranks, run->unwritten) > 0 ? STATUS_FAILED
           : run->stopped_by != 0                           ? STATUS_SIGNAL + run->stopped_by
                                                            : 0;
}

int run_plan(struct judge *judge, struct earlier_run *earlier) {
    static struct run run; /* too large for a stack */
    static struct live_case cases[COUNT_OF(run.cases)];
    for (int i = 0; i < COUNT_OF(cases); i++) {
        run.cases[i] = &cases[i];
    }
    run.judge = judge;
    run.ranks = judge->ranks;
    run.earlier = earlier;
    (void)for_each_case(judge->plan, run_case, &run);
    measure_waiting(&run, NULL);
    if (judge->ledger.has_verdict) {
        compare_evidence(&judge->ledger, false);
    }
    if (stopping_status(&run) == 0 && most_on_any_rank(run.ranks, judge->ledger.retry_count) > 0) {
        (void)for_each_case(judge->plan, retry_case, &(struct second_round){&run, run.case_number});
    }
    deliver_verdict(&run, stopping_status(&run));
    const bool unwritten = output_close(&judge->verdict) != judge->verdict.status;
    return most_on_any_rank(run.ranks, unwritten) > 0 ? STATUS_FAILED : judge->verdict.status;
}
