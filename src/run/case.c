/* One case, from its samples or from the file that the run resumes, to its judged rows. */
#include "run/case.h"

#include "report/output.h"
#include "run/signals.h"

#include <stdlib.h>

static struct rows make_rows(struct run *run, const struct bench_case *bench,
                             const struct case_samples *samples, enum scope scope) {
    struct rows rows = {0};
    run->unwritten |=
        !add_job_rows(&rows, run->judge->facts, bench, run->case_number, samples, scope) ||
        (scope == SCOPE_JOB && !add_total_row(&rows, bench, samples));
    return rows;
}

static void judge_rows(struct run *run, const struct rows *rows,
                       const struct second_try *second_tries) {
    FOR_EACH_ROW(row, rows) {
        const int job = row->context.job;
        judge_row(&run->judge->standards, row,
                  second_tries != NULL && !is_total(row) ? &second_tries[job] : NULL);
        if (is_window(row)) {
            tally_window(&run->windows[job], row);
        } else {
            judge_by_windows(&run->windows[job], row);
        }
    }
}

static void note_progress(const struct run *run, const struct bench_case *bench, double elapsed) {
    if (run->ranks->rank == 0 && bench->job_count > 0) {
        show_progress(run->judge->facts, bench, run->case_number, run->judge->plan->case_count,
                      elapsed);
    }
}

static void close_window(struct run *run) {
    const struct measurement *measurement = &run->measurement;
    struct rows rows = {0};
    if (measurement->samples.error.cause == CAUSE_NONE) {
        rows = make_rows(run, measurement->bench, &measurement->samples, SCOPE_WINDOW);
    }
    judge_rows(run, &rows, NULL);
    deliver_rows(run, &rows);
    free(rows.data);
}

static struct rows try_case(struct run *run, const struct second_try *second_tries) {
    struct measurement *measurement = &run->measurement;
    const struct case_samples *samples = &measurement->samples;
    struct rows rows = {0};
    measure_start(measurement);
    while (measure_stretch(measurement)) {
        if (samples->window_end > 0) {
            close_window(run);
        }
        free(rows.data);
        rows = make_rows(run, measurement->bench, samples, SCOPE_JOB);
        judge_rows(run, &rows, second_tries);
        /* A burn-in whose windows have nowhere to go would run on for nothing. */
        if (!samples->unfinished || samples->stopped_by != 0 ||
            most_on_any_rank(run->ranks, run->unwritten) > 0) {
            break;
        }
        output_hold(&rows);
        note_progress(run, measurement->bench, measurement->elapsed);
    }
    return rows;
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
static bool wants_second_try(const struct run *run, const struct rows *rows) {
    const struct sampling *sampling = &run->measurement.bench->sampling;
    bool starved = false;
    FOR_EACH_ROW(row, rows) {
        starved |= has_finding(row, FOUND(STARVED)) && !in_ns(row) && row->context.met == 0;
    }
    return sampling->window_seconds == 0 && !has_status(rows, ROW_FAILED) &&
           (has_status(rows, ROW_SLOW) ||
            (starved && sampling->seconds == 0 && has_verdict(&run->judge->verdict)));
}

/* Ranks that do not want one join in, for the same load, and keep their first rows unless the
 * second try finds wrong data. */
static struct rows try_twice(struct run *run) {
    const struct case_samples *samples = &run->measurement.samples;
    struct rows rows = try_case(run, NULL);
    const bool wanted = wants_second_try(run, &rows);
    if (most_on_any_rank(run->ranks, wanted) > 0 && samples->stopped_by == 0) {
        output_hold(&rows);
        struct rows second = try_case(run, NULL);
        const bool replace =
            (wanted && samples->stopped_by == 0) || has_status(&second, ROW_FAILED);
        free(replace ? rows.data : second.data);
        rows = replace ? second : rows;
    }
    return rows;
}

void measure_case(struct run *run, const struct bench_case *bench,
                  const struct second_try *second_tries) {
    struct measurement *measurement = &run->measurement;
    note_progress(run, bench, 0);
    measure_open(measurement, bench, run->ranks, &stop_signal);
    const struct rows rows = second_tries == NULL ? try_twice(run) : try_case(run, second_tries);
    run->stopped_by = measurement->samples.stopped_by;
    output_hold(&(struct rows){0});
    if (most_on_any_rank(run->ranks, rows.bytes > 0) > 0) {
        note_case(run->judge, bench, &measurement->samples.error);
        deliver_rows(run, &rows);
    }
    free(rows.data);
    measure_close(measurement);
    /* The budget has no room for the last case's arrays beside what the next one lends. */
    if (run->judge->facts->machine->lenders != NULL) {
        free_buffers();
        answer_ranks();
    }
}

/* Saved rows are judged as if they had just been measured, so that earlier faults still count. */
bool take_from_file(struct run *run, const struct bench_case *bench,
                    const struct second_try *second_tries) {
    static struct case_samples none; /* too large for a stack */
    none.error =
        can_run(bench) ? (struct error){CAUSE_UNAVAILABLE, "not yet measured"} : bench->skip;
    struct rows rows = make_rows(run, bench, &none, SCOPE_JOB);
    struct rows windows = {0};
    const bool done = recall_case(run->earlier, run->ranks, bench, &rows, &windows);
    FOR_EACH_ROW(row, &windows) {
        judge_row(&run->judge->standards, row, NULL);
        tally_earlier_window(&run->windows[row->context.job], row);
    }
    if (done) {
        note_case(run->judge, bench,
                  has_status(&rows, ROW_SKIPPED) ? &bench->skip : &(struct error){0});
        judge_rows(run, &rows, second_tries);
        deliver_recalled_rows(run, &rows);
    }
    free(windows.data);
    free(rows.data);
    return done;
}
