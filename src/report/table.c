/* The table for people: a heading for what is constant, a line per row, and notes under it. */
#include "report/layout.h"
#include "report/levels.h"

#include <math.h>
#include <string.h>

enum { DETAIL_COLUMNS = 25 };

struct heading {
    char who[900], what[600];
    bool in_ns;
};

static struct row rows[MAX_JOBS + 1]; /* of the current case */
static int row_count;
static struct heading shown;
static struct footnotes footnotes;

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)out;
    (void)samples;
    if (row->context.is_gap) {
        return true; /* the verdict's complaints say it */
    }
    rows[row_count++] = *row;
    return true;
}

static void join_once(char *list, size_t size, const char *item) {
    if (strstr(list, item) == NULL) {
        text_join(list, size, " and ", "%s", item);
    }
}

static struct heading heading_of_case(void) {
    const struct row *first = rows;
    char devices[200] = "";
    char backends[64] = "";
    char constants[300] = "";
    for (const struct row *row = rows; row < rows + row_count && !is_total(row); row++) {
        join_once(devices, sizeof devices, row->device);
        join_once(backends, sizeof backends, row->asked[AXIS_BACKEND]);
        join_once(constants, sizeof constants, row->context.constants);
    }
    struct heading heading = {.in_ns = first->context.in_ns};
    SET_TEXT(heading.who, "%s", first->joined);
    if (devices[0] != '\0') {
        APPEND(heading.who, ": %s", devices);
    }
    if (!varies(first, AXIS_THREADS) && rows[row_count - 1].threads > 0) {
        APPEND(heading.who, ", %s",
               count_text((uint64_t)rows[row_count - 1].threads, "thread").text);
    }
    SET_TEXT(heading.what, "%s memory", backends);
    if (strcmp(first->context.places[SIDE_FROM], first->context.places[SIDE_TO]) != 0) {
        APPEND(heading.what, " from %s to %s", first->context.places[SIDE_FROM],
               first->context.places[SIDE_TO]);
    } else if (strcmp(first->context.places[SIDE_FROM], first->on) != 0 &&
               strcmp(first->context.places[SIDE_FROM], "own") != 0) {
        APPEND(heading.what, " on %s", first->context.places[SIDE_FROM]);
    }
    APPEND(heading.what, "%s%s%s", first->both_ways ? ", both ways" : "",
           constants[0] != '\0' ? ", " : "", constants);
    return heading;
}

static void write_heading(FILE *out) {
    const struct heading heading = heading_of_case();
    if (strcmp(heading.who, shown.who) == 0 && strcmp(heading.what, shown.what) == 0 &&
        heading.in_ns == shown.in_ns) {
        return;
    }
    shown = heading;
    write_footnotes(out, &footnotes);
    fputc('\n', out);
    write_wrapped(out, "", 0, heading.who);
    write_wrapped(out, "", 0, heading.what);
    fprintf(out, "%-8s%-*s%9s%9s%7s%6s%8s\n", "kernel", DETAIL_COLUMNS, "",
            heading.in_ns ? "ns" : "GB/s", "best", "spread", "peak", "link");
}

static struct phrase detail_of(const struct row *row) {
    struct phrase detail = {""};
    if (is_total(row)) {
        SET_TEXT(detail.text, "total");
        return detail;
    }
    if (is_window(row)) {
        SET_TEXT(detail.text, "at %g s", row->elapsed_s);
    }
    if (row->context.in_join) {
        JOIN(detail.text, ", ", "%s", row->on);
    }
    if (row->both_ways) {
        JOIN(detail.text, ": ", "%s to %s", row->from, row->to);
    }
    if (row->context.varied[0] != '\0') {
        JOIN(detail.text, ", ", "%s", row->context.varied);
    } else if (detail.text[0] == '\0') {
        SET_TEXT(detail.text, "%s", row->variant);
    }
    return detail;
}

static struct phrase percent_text(double percent) {
    struct phrase phrase = {"-"};
    if (percent >= 999.5) {
        SET_TEXT(phrase.text, ">999%%");
    } else if (isfinite(percent)) {
        SET_TEXT(phrase.text, "%.*f%%", percent < 99.95, percent);
    }
    return phrase;
}

static void write_line(FILE *out, const struct row *row) {
    const struct phrase marks = mark_notes(out, &footnotes, row->findings, row->notes);
    const struct phrase detail = detail_of(row);
    const char *kernel = row == rows ? row->asked[AXIS_KERNEL] : "";
    if (strlen(detail.text) > DETAIL_COLUMNS + 1) {
        write_wrapped(out, kernel, 8, detail.text);
        fprintf(out, "%*s", 9 + DETAIL_COLUMNS, "");
    } else {
        fprintf(out, "%-8s%-*s", kernel, DETAIL_COLUMNS + 1, detail.text);
    }
    if (is_measured(row)) {
        const double best =
            row->context.in_ns ? row->latency_ns * row->gbps / row->gbps_best : row->gbps_best;
        fprintf(out, "%8s%9s%7s%6s%8s", figure_text(headline_figure(row)).text,
                figure_text(best).text, percent_text(row->spread_percent).text,
                percent_text(row->peak_percent).text, figure_text(row->link_gbps).text);
    } else {
        fprintf(out, "%8s", row->status == ROW_FAILED ? "failed" : "skipped");
    }
    fprintf(out, marks.text[0] != '\0' ? " [%s]\n" : "%s\n", marks.text);
}

static void end_group(FILE *out) {
    write_footnotes(out, &footnotes);
    shown.who[0] = '\0';
}

static bool end_case(FILE *out) {
    bool ok = true;
    if (row_count > 0 && matrices_are_complete(rows)) {
        end_group(out);
        write_matrices(out);
    }
    if (belongs_in_levels(rows, row_count)) {
        ok = levels_add(rows);
    } else if (row_count > 0 && !is_window(rows) && belongs_in_matrix(rows)) {
        ok = matrix_add(rows, row_count);
    } else if (row_count > 0) {
        write_heading(out);
        for (int i = 0; i < row_count; i++) {
            write_line(out, &rows[i]);
        }
    }
    row_count = 0;
    return ok;
}

static void end(FILE *out, const struct verdict *verdict) {
    end_group(out);
    write_matrices(out);
    write_levels(out);
    write_gaps(out, verdict);
}

const struct format table_format = {
    .begin = write_title, .row = hold_row, .end_case = end_case, .end = end};
