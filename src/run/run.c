#include "run/run.h"

#include "cli/signals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct run {
    struct judge *judge;
    const struct ranks *ranks;
    struct machine *machine;
    struct earlier_run *earlier;
    int case_number, planned_cases;
    int stopped_by; /* a signal */
    bool unwritten;
    bool is_recalled; /* the rows in hand are in the file already */
    struct rank_total total;
    struct measurement measurement;
    /* By job, of the case in hand: */
    struct window_faults {
        finding_set faults;
        int slow;
        double first_slow_s;
        int earlier_status; /* of the windows that an interrupted run left */
    } windows[MAX_JOBS];
};

/* On rank 0, with one rank's rows. */
static void report_rows(const void *data, size_t bytes, void *context) {
    struct run *run = context;
    FOR_EACH_ROW(row, (&(struct rows){(char *)data, bytes})) {
        judge_row(run->judge, row);
        if (run->is_recalled ||
            (row->context.is_gap && run->earlier != NULL && recall_gap(run->earlier, row))) {
            run->judge->verdict.recalled_rows += is_measured(row) && !is_total(row);
            run->judge->verdict.recalled_failures += row->status == ROW_FAILED;
            continue;
        }
        run->unwritten = run->unwritten || !output_row(row, samples_of(row));
        if (run->ranks->count > 1 && !is_window(row) && !row->context.is_gap) {
            rank_total_add(&run->total, row);
        }
    }
}

static void report(struct run *run, const struct rows *rows) {
    const struct sample_log *intervals = &run->measurement.samples.rank_intervals;
    run->total.job_rows = run->total.measured = run->total.failed = 0;
    run->total.bytes = 0;
    run->ranks->gather(rows->data, rows->bytes, report_rows, run);
    if (run->total.job_rows > 0 && !run->unwritten) {
        rank_total_finish(&run->total, intervals);
        run->unwritten = !output_row(&run->total.row, intervals->kept.values);
    }
    run->unwritten |= run->ranks->rank == 0 && !run->is_recalled && !output_end_case();
}

static void note_progress(const struct run *run, const struct bench_case *bench, double elapsed) {
    if (run->ranks->rank == 0 && bench->job_count > 0) {
        show_progress(bench, run->case_number, run->judge->plan->case_count, elapsed);
    }
}

static void report_window(struct run *run) {
    const struct measurement *measurement = &run->measurement;
    struct rows rows = {0};
    run->unwritten |= !make_window_rows(run->judge->facts, measurement->bench, run->case_number,
                                        &measurement->samples, &rows);
    find_faults(run->judge, &rows, NULL);
    FOR_EACH_ROW(row, &rows) {
        struct window_faults *windows = &run->windows[row->context.job];
        if (row->status == ROW_SLOW) {
            windows->faults |= row->findings & findings_of_status(STATUS_SLOW);
            windows->first_slow_s = windows->slow++ == 0 ? row->elapsed_s : windows->first_slow_s;
        }
    }
    report(run, &rows);
    free(rows.data);
}

/* A case is as bad as its worst window, whatever its median. */
static void add_window_faults(const struct run *run, const struct rows *rows) {
    FOR_EACH_ROW(row, rows) {
        const struct window_faults *windows = &run->windows[row->context.job];
        if (!is_measured(row) || is_total(row)) {
            continue;
        }
        if (windows->slow > 0) {
            row->status = ROW_SLOW;
            NOTE(row, 0, "slow in %s, first at %g s", count_text(windows->slow, "window").text,
                 windows->first_slow_s);
        }
        if (windows->earlier_status != ROW_OK) {
            row->status = windows->earlier_status;
            NOTE(row, 0, "%s in a window of an interrupted run",
                 row->status == ROW_FAILED ? "failed" : "slow");
        }
        note_faults(row, windows->faults & ~row->findings);
    }
}

static struct rows try_case(struct run *run, const double *standards) {
    struct measurement *measurement = &run->measurement;
    const struct case_samples *samples = &measurement->samples;
    struct rows rows = {0};
    measure_start(measurement);
    while (measure_stretch(measurement)) {
        if (samples->window_end > 0) {
            report_window(run);
        }
        free(rows.data);
        rows = (struct rows){0};
        run->unwritten |=
            !make_rows(run->judge->facts, measurement->bench, run->case_number, samples, &rows);
        if (!samples->unfinished) {
            find_faults(run->judge, &rows, standards);
        }
        add_window_faults(run, &rows);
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

/* One more try comes before a row is slow. Ranks that were not slow join in, for the same load,
 * and keep their first rows unless the second try finds a fault. */
static struct rows try_twice(struct run *run) {
    const struct measurement *measurement = &run->measurement;
    struct rows rows = try_case(run, NULL);
    const bool slow = has_status(&rows, ROW_SLOW) && !has_status(&rows, ROW_FAILED) &&
                      measurement->bench->sampling.window_seconds == 0;
    if (most_on_any_rank(run->ranks, slow) > 0 && measurement->samples.stopped_by == 0) {
        output_hold(&rows);
        struct rows second = try_case(run, NULL);
        const bool replace =
            (slow && measurement->samples.stopped_by == 0) || has_status(&second, ROW_FAILED);
        free(replace ? rows.data : second.data);
        rows = replace ? second : rows;
    }
    return rows;
}

static void drop_outrun_peak(struct run *run, const struct rows *rows) {
    FOR_EACH_ROW(row, rows) {
        if (has_finding(row, FOUND(ABOVE_PEAK)) && isnan(row->peak_gbps)) {
            cpu_set_peak(run->machine, NAN);
        }
    }
}

/* `standards` is NULL, except in the second try that a health check gives its suspects. */
static void measure_case(struct run *run, const struct bench_case *bench, const double *standards) {
    struct measurement *measurement = &run->measurement;
    note_progress(run, bench, 0);
    measure_open(measurement, bench, run->ranks, &stop_signal);
    const struct rows rows = standards == NULL ? try_twice(run) : try_case(run, standards);
    run->stopped_by = measurement->samples.stopped_by;
    output_hold(&(struct rows){0});
    if (most_on_any_rank(run->ranks, rows.bytes > 0) > 0) {
        cover_case(run->judge, bench, &measurement->samples.error);
        drop_outrun_peak(run, &rows);
        report(run, &rows);
    }
    free(rows.data);
    measure_close(measurement);
    /* The budget has no room for the last case's arrays beside what the next one lends. */
    if (run->machine->lenders != NULL) {
        free_buffers();
        answer_ranks();
    }
}

/* A case that is done is judged as if it had just run, so that earlier faults still count. */
static bool recall(struct run *run, const struct bench_case *bench) {
    static const struct case_samples none = {
        .error = {CAUSE_UNAVAILABLE, "it was skipped in an earlier run"}};
    struct rows rows = {0};
    run->unwritten |= !make_rows(run->judge->facts, bench, run->case_number, &none, &rows);
    const bool done = run->is_recalled = recall_case(run->earlier, run->ranks, &rows);
    if (done) {
        const struct error *skip = can_run(bench) ? &none.error : &bench->skip;
        cover_case(run->judge, bench, has_status(&rows, ROW_SKIPPED) ? skip : &(struct error){0});
        find_faults(run->judge, &rows, NULL);
        drop_outrun_peak(run, &rows);
        report(run, &rows);
    }
    FOR_EACH_ROW(row, &rows) {
        if (!done && !is_total(row) && row->status != ROW_SKIPPED) {
            run->windows[row->context.job] =
                (struct window_faults){row->findings, .earlier_status = row->status};
        }
    }
    run->is_recalled = false;
    free(rows.data);
    return done;
}

/* False if no rank has a job in it, or if the run must stop. */
static bool start_case(struct run *run, const struct bench_case *bench) {
    struct {
        double has_jobs, unwritten, signal;
    } any = {bench->job_count > 0, run->unwritten, stop_signal};
    AGREE(run->ranks, any);
    run->stopped_by = (int)any.signal;
    run->unwritten = any.unwritten > 0;
    run->case_number += any.has_jobs > 0;
    memset(run->windows, 0, sizeof run->windows);
    return any.has_jobs > 0 && !run->unwritten && run->stopped_by == 0;
}

static bool run_case(const struct bench_case *bench, void *context) {
    struct run *run = context;
    if (!start_case(run, bench)) {
        return !run->unwritten && run->stopped_by == 0;
    }
    if (run->earlier != NULL && recall(run, bench)) {
        return true;
    }
    if (run->judge->plan->request->dry_run) {
        if (run->ranks->rank == 0 && bench->job_count > 0) {
            list_case(bench, run->case_number);
        }
        cover_case(run->judge, bench, &bench->skip);
    } else {
        measure_case(run, bench, NULL);
    }
    return run->stopped_by == 0;
}

/* A health check measures a case again if a processor was well under its like there. Its new rows
 * have its number plus that of the plan's last case. */
static bool retry_suspects(const struct bench_case *bench, void *context) {
    struct run *run = context;
    if (!start_case(run, bench)) {
        return !run->unwritten && run->stopped_by == 0;
    }
    const struct comparison_set *like = &run->judge->verdict.like;
    const int first_try = run->case_number - run->planned_cases;
    double *all = NULL;
    for (const struct suspect *at = like->suspects; at < like->suspects + like->suspect_count;
         at++) {
        if (at->case_number == first_try &&
            (all != NULL || (all = calloc(run->ranks->count, MAX_JOBS * sizeof *all)) != NULL)) {
            all[at->rank * MAX_JOBS + at->job] = at->standard_gbps;
        }
    }
    if (most_on_any_rank(run->ranks, all != NULL) > 0 &&
        !(run->earlier != NULL && recall(run, bench))) {
        double standards[MAX_JOBS];
        run->ranks->scatter(all, sizeof standards, standards);
        measure_case(run, bench, standards);
    }
    free(all);
    return run->stopped_by == 0;
}

static int stopping_status(const struct run *run) {
    return most_on_any_rank(run->ranks, run->unwritten) > 0 ? STATUS_FAILED
           : run->stopped_by != 0                           ? STATUS_SIGNAL + run->stopped_by
                                                            : 0;
}

static void report_gaps(struct run *run) {
    struct judge *judge = run->judge;
    find_gaps(judge);
    FOR_EACH_ROW(row, &judge->gaps) {
        row->case_ = run->case_number + 1;
    }
    run->is_recalled = judge->plan->request->dry_run;
    report(run, &judge->gaps);
}

int run_plan(struct judge *judge, struct machine *machine, struct earlier_run *earlier) {
    static struct run run; /* too large for a stack */
    run.judge = judge;
    run.ranks = judge->ranks;
    run.machine = machine;
    run.earlier = earlier;
    (void)for_each_case(judge->plan, run_case, &run);
    find_outliers(&judge->verdict.like);
    if (judge->verdict.is_health_check && !judge->plan->request->dry_run &&
        stopping_status(&run) == 0 &&
        most_on_any_rank(run.ranks, judge->verdict.like.suspect_count) > 0) {
        run.planned_cases = run.case_number;
        (void)for_each_case(judge->plan, retry_suspects, &run);
    }
    if (stopping_status(&run) == 0) {
        report_gaps(&run);
    }
    judge_run(judge, stopping_status(&run));
    const bool unwritten = output_close(&judge->verdict) != judge->verdict.status;
    return most_on_any_rank(run.ranks, unwritten) > 0 ? STATUS_FAILED : judge->verdict.status;
}
