/* The exit status, and the words that explain it. */
#include "judge/judge.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The last one is overwritten once they are full. */
void complain(struct complaints *complaints, const char *format, ...) {
    char text[sizeof complaints->text[0]];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (int i = 0; i < MIN(complaints->count, MOST_COMPLAINTS); i++) {
        if (strcmp(complaints->text[i], text) == 0) {
            return;
        }
    }
    complaints->count++;
    SET_TEXT(complaints->text[MIN(complaints->count, MOST_COMPLAINTS) - 1], "%s", text);
}

static bool narrows(enum axis_id axis) {
    return (axis >= AXIS_ON && axis <= AXIS_TO) || axis == AXIS_SIZE || axis == AXIS_KERNEL;
}

void judge_start(struct judge *judge, const struct option_set *typed) {
    struct verdict *verdict = &judge->verdict;
    verdict->has_floors = has_floors(&judge->floors);
    judge->is_strict = verdict->has_floors || verdict->is_health_check;
    judge->is_plain = true;
    for (enum axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        const struct values *values = &typed->axis[axis];
        judge->is_plain &= values->count == 0 || narrows(axis);
        for (int i = 0; i < values->count && narrows(axis) && verdict->is_health_check; i++) {
            if (i == 0) {
                JOIN(verdict->narrowed_to, " ", "--%s ", values->at[i].option);
            }
            APPEND(verdict->narrowed_to, "%s%s", i > 0 ? "," : "",
                   value_text(axis, &values->at[i]).text);
        }
    }
}

static void note_mentions(struct judge *judge, const struct row *row) {
    for (int i = 0; i < FINDING_COUNT; i++) {
        struct mention *mention = &judge->verdict.mentions[i];
        if ((row->findings >> i & 1) != 0 && mention->rows++ == 0) {
            SET_TEXT(mention->first, "%s on %s", row->asked[AXIS_KERNEL], part_text(row).text);
            if (judge->ranks->count > 1) {
                APPEND(mention->first, " of %s", machine_name(row));
            }
        }
    }
}

/* The rate and the cause come before flags such as `noisy`, which fail nothing. */
static struct cell fault_text(const struct row *row) {
    struct cell text = {""};
    if (row->status == ROW_SLOW && !row->context.in_ns) {
        SET_TEXT(text.text, "%.4g GB/s", judged_gbps(row));
    }
    JOIN(text.text, row->notes[0] != '\0' ? ", " : "", "%s", row->notes);
    const struct cell flags = flags_text(row);
    JOIN(text.text, flags.text[0] != '\0' ? "; " : "", "%s", flags.text);
    return text;
}

void judge_row(struct judge *judge, const struct row *row) {
    struct verdict *verdict = &judge->verdict;
    if (row->context.is_gap && verdict->gaps++ == 0) {
        SET_TEXT(verdict->first_gap, "%s", row->notes);
    }
    /* What is wrong with a window comes again in its case's row. */
    if (row->context.is_gap || is_window(row)) {
        return;
    }
    if ((!is_total(row) || row->status == ROW_SLOW) && verdict->rows[row->status]++ == 0) {
        SET_TEXT(verdict->first[row->status], "%s of %s: %s", row_description(row).text,
                 machine_name(row), fault_text(row).text);
    }
    if (!is_total(row)) {
        note_mentions(judge, row);
        verdict->lacks_telemetry |=
            is_gpu(row->context.runner) && row->samples > 0 && row->throttle_reasons[0] == '\0';
    }
    if (judge->ranks->count > 1 || verdict->is_health_check) {
        compare_row(&verdict->like, row);
    }
}

static void collect(const void *data, size_t bytes, void *context) {
    (void)bytes;
    const struct complaints *theirs = data;
    struct complaints *all = context;
    for (int i = 0; i < MIN(theirs->count, MOST_COMPLAINTS); i++) {
        complain(all, "%s", theirs->text[i]);
    }
    all->count += MAX(theirs->count - MOST_COMPLAINTS, 0);
}

void judge_run(struct judge *judge, int stopped) {
    struct verdict *verdict = &judge->verdict;
    struct complaints *mine = &judge->complaints;
    struct {
        double failed, slow, ran;
    } any = {verdict->rows[ROW_FAILED], verdict->rows[ROW_SLOW], judge->any_ran};
    AGREE(judge->ranks, any);
    sort_outliers(&verdict->like);
    verdict->status = stopped;
    if (stopped != 0) {
        return;
    }
    const struct error *no_gpu = &judge->facts->machine->no_gpu;
    if (any.ran == 0 && mine->count == 0) {
        complain(mine, "nothing could run%s%s; --list shows what this machine has",
                 no_gpu->cause != CAUSE_NONE ? ": " : "", no_gpu->text);
    }
    judge->ranks->gather(mine, sizeof *mine, collect, &verdict->complaints);
    judge->ranks->gather(&judge->lacking_rows, sizeof *mine, collect, &verdict->complaints);
    const bool incomplete =
        most_on_any_rank(judge->ranks, mine->count + judge->lacking_rows.count) > 0;
    verdict->status = any.failed > 0 ? STATUS_FAILED
                      : incomplete   ? STATUS_UNAVAILABLE
                      : any.slow > 0 ? STATUS_SLOW
                                     : STATUS_OK;
}

void judge_free(struct judge *judge) {
    free_coverage(judge);
    floors_free(&judge->floors);
    free_comparisons(&judge->verdict.like);
}
