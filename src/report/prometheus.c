/* The text exposition format. It wants each metric's series together and none twice, so rows are
 * held until the end, and of two with the same labels the later one stands. */
#include "base/array.h"
#include "report/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct held_row {
    char *labels;
    double *values; /* by column */
    int order;
    bool ok;
};

static struct held_row *held;
static int held_count;

static void write_labels(FILE *out, const struct row *row) {
    const char *before = "";
    FOR_EACH_COLUMN(column) {
        struct cell room;
        const char *text = cell_text(row, column, &room);
        if ((column->uses & (KEY | LABEL)) == 0 || *text == '\0') {
            continue;
        }
        fprintf(out, "%s%s=\"", before, column->name);
        for (; *text != '\0'; text++) {
            fprintf(out, strchr("\\\"\n", *text) != NULL ? "\\%c" : "%c",
                    *text == '\n' ? 'n' : *text);
        }
        fputc('"', out);
        before = ",";
    }
}

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)out;
    (void)samples;
    if (is_window(row)) {
        return true; /* its case's row has the verdict */
    }
    if (!MAKE_ROOM(held, held_count)) {
        return false;
    }
    struct held_row *added = &held[held_count];
    *added = (struct held_row){NULL, calloc(MOST_COLUMNS, sizeof(double)), held_count,
                               row->status == ROW_OK &&
                                   !has_finding(row, findings_of_status(STATUS_UNAVAILABLE))};
    size_t length = 0;
    FILE *labels = added->values != NULL ? open_memstream(&added->labels, &length) : NULL;
    if (labels == NULL) {
        free(added->values);
        return false;
    }
    held_count++;
    FOR_EACH_COLUMN(column) {
        if ((column->uses & METRIC) != 0) {
            memcpy(&added->values[column - columns()], (const char *)row + column->offset,
                   sizeof(double));
        }
    }
    write_labels(labels, row);
    return fclose(labels) == 0;
}

static int by_labels(const void *left, const void *right) {
    const struct held_row *one = left;
    const struct held_row *other = right;
    const int order = strcmp(one->labels, other->labels);
    return order != 0 ? order : one->order - other->order;
}

static bool is_superseded(int i) {
    return i + 1 < held_count && strcmp(held[i].labels, held[i + 1].labels) == 0;
}

static void write_help(FILE *out, const char *name, const char *meaning) {
    fprintf(out, "# HELP polystream_%s %s\n# TYPE polystream_%s gauge\n", name, meaning, name);
}

static void write_metric(FILE *out, const struct column *column) {
    /* Prometheus wants times in seconds. */
    const bool is_latency = IS_COLUMN(column, latency_ns);
    const char *name = is_latency ? "latency_seconds" : column->name;
    bool any = false;
    for (int i = 0; i < held_count; i++) {
        const double value = held[i].values[column - columns()] * (is_latency ? 1e-9 : 1);
        if (isfinite(value) && !is_superseded(i)) {
            if (!any) {
                write_help(out, name, is_latency ? "median seconds per hop" : column->meaning);
            }
            any = true;
            fprintf(out, "polystream_%s{%s} %.9g\n", name, held[i].labels, value);
        }
    }
}

static void end(FILE *out, const struct verdict *verdict) {
    if (held_count > 0) {
        qsort(held, held_count, sizeof *held, by_labels);
    }
    FOR_EACH_COLUMN(column) {
        if ((column->uses & METRIC) != 0) {
            write_metric(out, column);
        }
    }
    write_help(out, "ok",
               "1 if the row's status is ok; 0 if it is slow, skipped or failed, or its memory "
               "went unmeasured");
    for (int i = 0; i < held_count; i++) {
        if (!is_superseded(i)) {
            fprintf(out, "polystream_ok{%s} %d\n", held[i].labels, held[i].ok);
        }
        free(held[i].labels);
        free(held[i].values);
    }
    free(held);
    held = NULL;
    held_count = 0;
    write_help(out, "exit_status", "the run's exit status");
    fprintf(out, "polystream_exit_status %d\n", verdict->status);
    write_help(out, "last_run_timestamp_seconds", "when the run ended");
    fprintf(out, "polystream_last_run_timestamp_seconds %lld\n", (long long)time(NULL));
}

const struct format prometheus_format = {.row = hold_row, .end = end};
