#include "report/output.h"
#include "run/case.h"

#include <stdlib.h>

struct delivery {
    struct run *run;
    struct rank_total total;
    struct rows held_parts;
};

static void write_row(struct run *run, const struct row *row, const double *samples) {
    run->unwritten = run->unwritten || !output_row(row, samples);
}

static void receive_rows(const void *data, size_t bytes, void *context) {
    struct delivery *delivery = context;
    FOR_EACH_ROW(row, (&(struct rows){(char *)data, bytes})) {
        weigh_row(delivery->run->judge, row);
        write_row(delivery->run, row, samples_of(row));
        if (delivery->run->ranks->count > 1) {
            rank_total_add(&delivery->total, row);
        }
    }
}

void deliver_rows(struct run *run, const struct rows *rows, const struct sample_log *intervals) {
    struct delivery delivery = {.run = run};
    run->any_measured = true;
    run->ranks->gather(rows->data, rows->bytes, receive_rows, &delivery);
    if (delivery.total.job_rows > 0) {
        rank_total_finish(&delivery.total, intervals);
        set_status(&delivery.total.row);
        write_row(run, &delivery.total.row, intervals->kept.values);
    }
    run->unwritten |= run->ranks->rank == 0 && !output_end_case();
}

static void receive_recalled_rows(const void *data, size_t bytes, void *context) {
    struct judge *judge = context;
    FOR_EACH_ROW(row, (&(struct rows){(char *)data, bytes})) {
        weigh_row(judge, row);
        judge->verdict.recalled_rows += is_measured(row) && !is_total(row);
        judge->verdict.recalled_failures += row->status == ROW_FAILED;
    }
}

void deliver_recalled_rows(struct run *run, const struct rows *rows) {
    run->ranks->gather(rows->data, rows->bytes, receive_recalled_rows, run->judge);
}

void hold_rows(struct run *run) {
    struct rows all = {0};
    for (int i = 0; i < run->waiting; i++) {
        FOR_EACH_ROW(row, &run->cases[i]->rows) {
            (void)rows_add(&all, row, samples_of(row));
        }
    }
    output_hold(&all);
    free(all.data);
}

void note_progress(const struct run *run, const struct live_case *live, int number,
                   double elapsed) {
    if (run->ranks->rank == 0 && live->bench.job_count > 0) {
        show_progress(run->judge->facts, &live->bench, number, run->judge->plan->case_count,
                      elapsed);
    }
}

/* A resumed run that had nothing left to measure adds its verdict to the file only if that is news.
 */
static void receive_part(struct row *row, void *context) {
    struct delivery *delivery = context;
    struct run *run = delivery->run;
    row->case_ = run->case_number + 1;
    if (run->earlier == NULL || run->any_measured || !rows_add(&delivery->held_parts, row, NULL)) {
        write_row(run, row, NULL);
    }
}

void deliver_verdict(struct run *run, int stopped) {
    struct delivery delivery = {.run = run};
    judge_end(run->judge, stopped, receive_part, &delivery);
    bool in_file = true;
    FOR_EACH_ROW(row, &delivery.held_parts) {
        in_file &= has_part_row(run->earlier, row);
    }
    FOR_EACH_ROW(row, &delivery.held_parts) {
        row->context.in_file = in_file;
        write_row(run, row, NULL);
    }
    free(delivery.held_parts.data);
    if (run->judge->ledger.has_verdict) {
        run->unwritten |= !output_end_case();
    }
}
