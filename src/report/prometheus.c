/* The text exposition format. It wants each metric's series together and none twice, so series are
 * held until the end, and of two with the same name and labels the later one stands. */
#include "base/array.h"
#include "report/format.h"

#include <math.h>

/* Metrics are numbered as their columns, and these follow. */
enum { ROW_OK_METRIC = MOST_COLUMNS, PART_OK_METRIC, EXIT_STATUS, LAST_RUN };

static const struct metric {
    const char *name, *meaning;
} own_metrics[] = {
    {"ok", "1 if the row's status is ok; 0 if it is slow, skipped or failed, or its memory went "
           "unmeasured"},
    {"part_ok", "1 if the part's verdict is ok; 0 if it is faulty, missing or unknown"},
    {"exit_status", "the run's exit status"},
    {"last_run_timestamp_seconds", "when the run ended"},
};

struct gauges {
    struct gauge {
        int metric, order;
        char *labels; /* a row's gauges share them */
        bool owns_labels;
        double value;
    } * at;
    int count;
};

static struct metric metric_of(int number) {
    if (number >= MOST_COLUMNS) {
        return own_metrics[number - MOST_COLUMNS];
    }
    const struct column *column = &columns()[number];
    /* Prometheus wants times in seconds. */
    return IS_COLUMN(column, latency_ns)
               ? (struct metric){"latency_seconds", "median seconds per hop"}
               : (struct metric){column->name, column->meaning};
}

struct labels {
    char text[8192];
};

static void add_label(struct labels *labels, const char *name, const char *text) {
    char escaped[2 * sizeof(struct cell)];
    char *end = escaped;
    for (; *text != '\0'; text++) {
        if (strchr("\\\"\n", *text) != NULL) {
            *end++ = '\\';
        }
        *end++ = (char)(*text == '\n' ? 'n' : *text);
    }
    if (end > escaped) {
        JOIN(labels->text, ",", "%s=\"%.*s\"", name, (int)(end - escaped), escaped);
    }
}

static void add_columns(struct labels *labels, const struct row *row, unsigned uses) {
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if ((column->uses & uses) != 0 || IS_COLUMN(column, preset)) {
            add_label(labels, column->name, cell_text(row, column, &room));
        }
    }
}

static bool hold(struct gauges *gauges, int metric, const struct labels *labels, double value) {
    if (!MAKE_ROOM(gauges->at, gauges->count)) {
        return false;
    }
    struct gauge *gauge = &gauges->at[gauges->count];
    const bool is_new = gauges->count == 0 || strcmp(gauge[-1].labels, labels->text) != 0;
    *gauge = (struct gauge){metric, gauges->count, is_new ? strdup(labels->text) : gauge[-1].labels,
                            is_new, value};
    gauges->count += gauge->labels != NULL;
    return gauge->labels != NULL;
}

static bool hold_part(struct gauges *gauges, const struct row *row) {
    struct labels labels = {""};
    add_label(&labels, "part", row_places_text(&row->on).text);
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if (IS_COLUMN(column, verdict) || IS_COLUMN(column, findings) ||
            IS_COLUMN(column, pci_address)) {
            add_label(&labels, IS_COLUMN(column, findings) ? "cause" : column->name,
                      cell_text(row, column, &room));
        }
    }
    add_columns(&labels, row, LABEL);
    return hold(gauges, PART_OK_METRIC, &labels, row->verdict == PART_OK);
}

static bool hold_figures(struct gauges *gauges, struct row row) {
    struct labels labels = {""};
    add_columns(&labels, &row, KEY | LABEL);
    row.latency_ns *= 1e-9;
    /* The few bytes of a chase would show as a slow memory in any graph of rates. */
    if (in_ns(&row)) {
        row.gbps = row.gbps_best = row.gbps_worst = row.link_gbps = NAN;
        row.peak_gbps = row.peak_percent = row.floor_gbps = NAN;
    }
    bool ok = true;
    FOR_EACH_COLUMN(column) {
        if ((column->uses & METRIC) != 0) {
            double value = NAN;
            memcpy(&value, (const char *)&row + column->offset, sizeof value);
            ok = ok && hold(gauges, (int)(column - columns()), &labels, value);
        }
    }
    const bool unmeasured = has_finding(&row, findings_of_status(STATUS_UNAVAILABLE));
    return ok && hold(gauges, ROW_OK_METRIC, &labels, row.status == ROW_OK && !unmeasured);
}

/* A window's case has a row of its own, which is as bad as its worst window. */
static bool hold_rows(const struct writer *writer, const struct rows *rows) {
    bool ok = true;
    FOR_EACH_ROW(row, rows) {
        ok = ok && (is_part(row) ? hold_part(writer->state, row)
                                 : is_window(row) || hold_figures(writer->state, *row));
    }
    return ok;
}

static int by_series(const struct gauge *one, const struct gauge *other) {
    return one->metric != other->metric ? one->metric - other->metric
                                        : strcmp(one->labels, other->labels);
}

static int by_series_and_order(const void *left, const void *right) {
    const int order = by_series(left, right);
    return order != 0 ? order
                      : ((const struct gauge *)left)->order - ((const struct gauge *)right)->order;
}

static bool end(const struct writer *writer, const struct ending *ending) {
    struct gauges *gauges = writer->state;
    /* A collector merges the files of one folder, and would keep only one run's unlabelled status.
     */
    struct labels run = {""};
    add_label(&run, "label", writer->facts->label);
    add_label(&run, "preset", writer->facts->preset);
    if (!hold(gauges, EXIT_STATUS, &run, ending->status) ||
        !hold(gauges, LAST_RUN, &run, (double)time(NULL))) {
        return false;
    }
    qsort(gauges->at, gauges->count, sizeof *gauges->at, by_series_and_order);
    const struct gauge *const last = gauges->at + gauges->count - 1;
    int described = -1;
    for (const struct gauge *gauge = gauges->at; gauge <= last; gauge++) {
        const struct metric metric = metric_of(gauge->metric);
        if (isfinite(gauge->value) && (gauge == last || by_series(gauge, gauge + 1) != 0)) {
            if (described != gauge->metric) {
                fprintf(writer->out, "# HELP polystream_%s %s\n# TYPE polystream_%s gauge\n",
                        metric.name, metric.meaning, metric.name);
            }
            described = gauge->metric;
            fprintf(writer->out, *gauge->labels != '\0' ? "polystream_%s{%s}" : "polystream_%s%s",
                    metric.name, gauge->labels);
            fprintf(writer->out, gauge->metric == LAST_RUN ? " %.0f\n" : " %.9g\n", gauge->value);
        }
    }
    for (const struct gauge *gauge = gauges->at; gauge <= last; gauge++) {
        free(gauge->owns_labels ? gauge->labels : NULL);
    }
    free(gauges->at);
    return true;
}

const struct format prometheus_format = {sizeof(struct gauges), .write_rows = hold_rows,
                                         .end = end};
