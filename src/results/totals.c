/* The total of a case's jobs, and that of all ranks. */
#include "job/job.h"
#include "results/figures.h"
#include "results/results.h"

#include <math.h>

/* Gives a total what the column table says that it takes from this job's row. */
static void add_to_total(struct row *total, const struct row *row, bool first) {
    static struct row unknown;
    if (first) {
        row_clear(&unknown);
        *total = unknown;
        total->context = row->context;
        total->context.kept_samples = 0;
        total->context.chaser = -1;
        total->context.remark.count = 0;
        total->context.gpu_remarks[0] = '\0';
        total->scope = SCOPE_TOTAL;
    }
    FOR_EACH_COLUMN(column) {
        if ((column->uses & SUMMED) != 0) {
            double *sum = (double *)((char *)total + column->offset);
            const double added = *(const double *)((const char *)row + column->offset);
            *sum = isnan(*sum) ? added : isnan(added) ? *sum : *sum + added;
        } else if ((column->uses & SHARED) != 0) {
            const bool agreed =
                first || hash_cell(FIRST_HASH, total, column) == hash_cell(FIRST_HASH, row, column);
            copy_cell(total, agreed ? row : &unknown, column);
        }
    }
    SET_TEXT(total->timestamp, "%s", row->timestamp);
    for (int i = 0; i < FINDING_COUNT; i++) {
        const finding_set added =
            row->findings & ~total->findings & (finding_set)findings[i].inherited << i;
        if (added != 0 && !findings[i].is_flag) {
            NOTE(total, 0, "%s", findings[i].meaning);
        }
        total->findings |= added;
    }
}

static void add_figures(struct row *total, const struct bench_case *bench,
                        const struct case_samples *samples) {
    double bytes = 0;
    double accesses = 0;
    double peak = 0;
    double passes[MAX_JOBS];
    for (int j = 0; j < bench->job_count; j++) {
        const struct job *job = &bench->jobs[j];
        passes[j] = samples->job[j].passes;
        bytes += (double)job->kernel->kind->pass_bytes(job) * passes[j];
        accesses += accesses_per_pass(job) * passes[j];
        /* Both directions of --both-ways may share one memory, whose peak counts once. */
        peak += job->index_on_processor > 0 ? 0 : memory_peak(job);
    }
    set_figure(total, bytes, &samples->intervals);
    total->accesses_per_second = accesses / total->seconds;
    set_peak(total,
             has_finding(total, FOUND(IN_CACHE))
                 ? (struct link_traffic){0, NAN, false}
                 : busiest_link(bench->jobs, passes, bench->job_count),
             peak);
}

bool add_total_row(struct rows *rows, const struct bench_case *bench,
                   const struct case_samples *samples) {
    if (bench->job_count < 2 || rows->bytes == 0 || is_loaded(bench->jobs)) {
        return true;
    }
    struct row total;
    bool all_measured = true;
    FOR_EACH_ROW(row, rows) {
        add_to_total(&total, row, row->context.job == 0);
        all_measured &= row->context.cause == CAUSE_NONE;
    }
    total.on = total.joined;
    describe_beside(&total, bench, NULL);
    /* Where the jobs' places differ, the total names them as they were asked for. */
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct row_places *field = side == SIDE_FROM ? &total.from : &total.to;
        if (has_side(bench->jobs[0].kernel, side) && field->places.count == 0) {
            *field = total.context.case_side[side];
        }
    }
    if (all_measured) {
        add_figures(&total, bench, samples);
    } else {
        set_cause(&total, samples->error.cause != CAUSE_NONE
                              ? &samples->error
                              : &(struct error){CAUSE_FAULT, "one of its jobs failed"});
    }
    return rows_add(rows, &total, samples->intervals.kept.values);
}

void rank_total_add(struct rank_total *total, const struct row *row) {
    if (row->scope != SCOPE_JOB || is_under_load(row)) {
        return;
    }
    /* Rows that were skipped describe the total only until one was measured. */
    if (is_measured(row) || total->measured == 0) {
        add_to_total(&total->row, row,
                     is_measured(row) ? total->measured == 0 : total->job_rows == 0);
    }
    total->job_rows++;
    total->failed += row->status == ROW_FAILED;
    if (is_measured(row)) {
        total->measured++;
        total->bytes += row->bytes * row->passes;
        total->accesses += row->accesses_per_second * row->seconds * row->passes;
    }
}

void rank_total_finish(struct rank_total *total, const struct sample_log *intervals) {
    struct row *row = &total->row;
    row->rank = NAN;
    row->on = row->joined = (struct row_places){.word = "all-ranks"};
    SET_TEXT(row->beside, "%s", row->context.whole_case);
    if (total->failed > 0 || total->measured == 0) {
        set_cause(row, total->failed > 0
                           ? &(struct error){CAUSE_FAULT, "a rank failed"}
                           : &(struct error){CAUSE_UNAVAILABLE, "no rank could run it"});
        return;
    }
    set_figure(row, total->bytes, intervals);
    row->accesses_per_second = total->accesses / row->seconds;
    if (total->measured < total->job_rows) {
        NOTE(row, 0, "%d of %d jobs ran", total->measured, total->job_rows);
    }
}
