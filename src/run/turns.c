/* Measures the waiting cases: each takes a share of its samples in every turn. */
#include "plan/turns.h"

#include "run/case.h"
#include "run/signals.h"

#include <stdlib.h>

/* Each turn is checked, and to check a load it must first finish a pass, so those have fewer. */
enum { TURNS = 5, TURNS_UNDER_LOAD = 3 };
/* Rows are written after the last turn, so this is the work that a kill can lose. */
static const double most_seconds = 10;

/* Opens as many cases as can be measured in the time, and returns their number. Only opening a case
 * shows how long it will take, so the first that does not fit stays open for the next call. */
static int open_cases(struct run *run, bool shares_arrays) {
    const double start = now_seconds();
    double seconds = 0;
    for (int count = 0; count < run->waiting; count++) {
        struct live_case *live = run->cases[count];
        /* Opening a case, with its search, takes about as long as its turns. */
        note_progress(run, live, run->cases[0]->number + count / 2, 0);
        if (live->measurement.bench == NULL) {
            measure_open(&live->measurement, &live->bench, run->ranks, &stop_signal);
            measure_start(&live->measurement);
            live->measurement.shares_arrays = shares_arrays;
        }
        seconds += expected_seconds(&live->measurement);
        if (count > 0 &&
            most_on_any_rank(run->ranks, now_seconds() - start + seconds) > most_seconds) {
            return count;
        }
        if (live->measurement.samples.stopped_by != 0) {
            run->stopped_by = live->measurement.samples.stopped_by;
            return count + 1;
        }
    }
    return run->waiting;
}

/* Where the machine's speed changed in the middle turn, the cases before that moment have their
 * median at the old speed, and those after it at the new. Two more turns bring all to the new. */
static bool needs_more_turns(const struct run *run, int count) {
    bool needs = run->stopped_by == 0;
    for (int i = 0; i < count; i++) {
        needs &=
            run->cases[i]->bench.sampling.samples == 0 && is_divided(&run->cases[i]->measurement);
    }
    return most_on_any_rank(run->ranks, needs) > 0;
}

/* A step is one case's share of a turn. No case ends before the last turn, so progress counts the
 * opening as the first half of the cases, and the steps as the second. */
static void take_turns(struct run *run, int count, const struct second_try *second_tries) {
    const struct live_case *first = run->cases[0];
    const bool is_curve = first->bench.value[AXIS_LOAD_PERCENT] != NULL;
    const int turns = count == 1 ? 1 : is_curve ? TURNS_UNDER_LOAD : TURNS;
    int steps = turns * count;
    for (int step = 0; step < steps && run->stopped_by == 0; step++) {
        struct live_case *live = run->cases[step % count];
        const int turns_taken = step / count;
        if (step > 0 && step % turns == 0 && turns_taken < turns) {
            note_progress(run, live, first->number + (count + step / turns) / 2, 0);
        }
        sample_until(run, live, (turns_taken + 1.0) / turns, &live->rows, second_tries);
        if (count > 1 && step == turns * count - 1 && needs_more_turns(run, count)) {
            steps += 2 * count;
        }
    }
}

/* Closes the first waiting case, and delivers its rows if it has any. The others move up, and so
 * does the next case, which queue_case has in hand behind them. */
static void end_case(struct run *run) {
    struct live_case *live = run->cases[0];
    for (int i = 0; i < run->waiting; i++) {
        run->cases[i] = run->cases[i + 1];
    }
    run->cases[run->waiting--] = live;
    hold_rows(run);
    if (most_on_any_rank(run->ranks, live->rows.bytes > 0) > 0) {
        note_case(run->judge, &live->bench, &live->measurement.samples.error);
        deliver_rows(run, &live->rows, &live->intervals);
    }
    log_free(&live->intervals);
    free(live->rows.data);
    live->rows = (struct rows){0};
    measure_close(&live->measurement);
}

void measure_waiting(struct run *run, const struct second_try *second_tries) {
    if (run->waiting == 0) {
        return;
    }
    const struct bench_case *cases[MOST_CASES_IN_TURNS];
    for (int i = 0; i < run->waiting; i++) {
        share_buffers(&run->cases[i]->bench, &run->widest);
        cases[i] = &run->cases[i]->bench;
    }
    make_room_for(cases, run->waiting, run->ranks);
    /* Also of a case that ends up alone in its turns, since another was open beside it. */
    const bool shares_arrays = run->waiting > 1;
    while (run->waiting > 0) {
        run->unwritten = most_on_any_rank(run->ranks, run->unwritten) > 0;
        const int count = goes_on(run) ? open_cases(run, shares_arrays) : run->waiting;
        if (goes_on(run)) {
            take_turns(run, count, second_tries);
        }
        for (int i = 0; i < count; i++) {
            if (second_tries == NULL && run->stopped_by == 0) {
                try_again(run, run->cases[0]);
            }
            end_case(run);
        }
    }
    /* The budget has no room for these arrays beside what the next case lends. */
    if (run->judge->facts->machine->lenders != NULL) {
        free_buffers();
        answer_ranks();
    }
}

void queue_case(struct run *run, const struct second_try *second_tries) {
    const struct bench_case *next = &run->cases[run->waiting]->bench;
    const bool joins =
        run->waiting > 0 && join_turns(run->judge->plan->platform, &run->widest, next);
    if (most_on_any_rank(run->ranks, !joins) > 0) {
        measure_waiting(run, NULL);
        run->widest = *next;
    }
    const bool is_full = ++run->waiting == MOST_CASES_IN_TURNS;
    if (most_on_any_rank(run->ranks, is_full || second_tries != NULL || !takes_turns(next)) > 0) {
        measure_waiting(run, second_tries);
    }
}
