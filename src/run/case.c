/* One case, from its samples or from the file that the run resumes, to its judged rows. */
#include "run/case.h"

#include <stdlib.h>

static struct rows make_rows(struct run *run, const struct live_case *live,
                             const struct case_samples *samples, enum scope scope) {
    struct rows rows = {0};
    run->unwritten |=
        !add_job_rows(&rows, run->judge->facts, &live->bench, live->number, samples, scope) ||
        (scope == SCOPE_JOB && !add_total_row(&rows, &live->bench, samples));
    return rows;
}

static void judge_rows(struct run *run, struct live_case *live, const struct rows *rows,
                       const struct second_try *second_tries) {
    FOR_EACH_ROW(row, rows) {
        const int job = row->context.job;
        judge_row(&run->judge->standards, row,
                  second_tries != NULL && !is_total(row) ? &second_tries[job] : NULL);
        if (is_window(row)) {
            tally_window(&live->windows[job], row);
        } else {
            judge_by_windows(&live->windows[job], row);
        }
    }
}

static void close_window(struct run *run, struct live_case *live) {
    const struct case_samples *samples = &live->measurement.samples;
    struct rows rows = {0};
    if (samples->error.cause == CAUSE_NONE) {
        rows = make_rows(run, live, samples, SCOPE_WINDOW);
    }
    judge_rows(run, live, &rows, NULL);
    deliver_rows(run, &rows, &samples->rank_intervals);
    free(rows.data);
}

void sample_until(struct run *run, struct live_case *live, double share, struct rows *rows,
                  const struct second_try *second_tries) {
    struct measurement *measurement = &live->measurement;
    const struct case_samples *samples = &measurement->samples;
    while (measure_stretch(measurement, share)) {
        if (samples->window_end > 0) {
            close_window(run, live);
        }
        free(rows->data);
        *rows = make_rows(run, live, samples, SCOPE_JOB);
        run->unwritten |= !log_copy(&live->intervals, &samples->rank_intervals);
        judge_rows(run, live, rows, second_tries);
        hold_rows(run);
        /* A burn-in whose windows have nowhere to go would run on for nothing. */
        if (share < 1 || !samples->unfinished || samples->stopped_by != 0 ||
            most_on_any_rank(run->ranks, run->unwritten) > 0) {
            break;
        }
        note_progress(run, live, live->number, measurement->elapsed);
    }
    run->stopped_by = samples->stopped_by;
}

static bool has_status(const struct rows *rows, int wanted) {
    bool any = false;
    FOR_EACH_ROW(row, rows) {
        any |= row->status == wanted;
    }
    return any;
}

/* A moment of other work would leave a part unknown, so a short case gets another chance then too.
 */
static bool wants_second_try(const struct run *run, const struct live_case *live) {
    const struct sampling *sampling = &live->bench.sampling;
    bool starved = false;
    FOR_EACH_ROW(row, &live->rows) {
        starved |= has_finding(row, FOUND(STARVED)) && !in_ns(row) && row->context.met == 0;
    }
    return sampling->window_seconds == 0 && !has_status(&live->rows, ROW_FAILED) &&
           (has_status(&live->rows, ROW_SLOW) ||
            (starved && sampling->seconds == 0 && has_verdict(&run->judge->verdict)));
}

/* Ranks that do not want one join in, for the same load, and keep their first rows unless the
 * second try finds wrong data. */
void try_again(struct run *run, struct live_case *live) {
    const bool wanted = wants_second_try(run, live);
    if (most_on_any_rank(run->ranks, wanted) > 0) {
        struct rows second = {0};
        measure_start(&live->measurement);
        sample_until(run, live, 1, &second, NULL);
        const bool replace = (wanted && run->stopped_by == 0) || has_status(&second, ROW_FAILED);
        free(replace ? live->rows.data : second.data);
        live->rows = replace ? second : live->rows;
    }
}

/* Saved rows are judged as if they had just been measured, so that earlier faults still count. */
bool take_from_file(struct run *run, struct live_case *live,
                    const struct second_try *second_tries) {
    const struct bench_case *bench = &live->bench;
    static struct case_samples none; /* too large for a stack */
    none.error =
        can_run(bench) ? (struct error){CAUSE_UNAVAILABLE, "not yet measured"} : bench->skip;
    struct rows rows = make_rows(run, live, &none, SCOPE_JOB);
    struct rows windows = {0};
    const bool done = recall_case(run->earlier, run->ranks, bench, &rows, &windows);
    FOR_EACH_ROW(row, &windows) {
        judge_row(&run->judge->standards, row, NULL);
        tally_earlier_window(&live->windows[row->context.job], row);
    }
    if (done) {
        note_case(run->judge, bench,
                  has_status(&rows, ROW_SKIPPED) ? &bench->skip : &(struct error){0});
        judge_rows(run, live, &rows, second_tries);
        deliver_recalled_rows(run, &rows);
    }
    free(windows.data);
    free(rows.data);
    return done;
}
