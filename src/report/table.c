/* The table for people: groups of lines, each with a heading for what is constant and its notes
 * under it. Cases that fit a matrix or a preset's own table go there instead. */
#include "report/closing.h"
#include "report/health.h"
#include "report/levels.h"
#include "report/lines.h"
#include "report/matrix.h"

struct heading {
    char who[900], what[600];
    bool in_ns;
};

static struct row rows[MAX_JOBS + 1]; /* of the current case */
static int row_count;
static bool verbose;

static struct {
    struct heading heading;
    struct line_layout layout;
    struct footnotes footnotes;
    struct load_remarks load_remarks;
} group;

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)out;
    (void)samples;
    if (row->context.is_gap) {
        return true; /* the verdict's complaints say it */
    }
    rows[row_count++] = *row;
    return true;
}

static struct cell memory_text(const struct row *row) {
    const char *from = row->context.places[SIDE_FROM];
    const char *to = row->context.places[SIDE_TO];
    const char *constants = row->context.constants;
    struct cell text;
    SET_TEXT(text.text, "%s memory", row->asked[AXIS_BACKEND]);
    if (strcmp(from, to) != 0) {
        APPEND(text.text, " from %s to %s", from, to);
    } else if (strcmp(from, row->joined) != 0 && strcmp(from, "own") != 0) {
        APPEND(text.text, " on %s", from);
    }
    APPEND(text.text, "%s%s%s", row->both_ways ? ", both ways" : "",
           constants[0] != '\0' ? ", " : "", constants);
    return text;
}

static struct heading heading_of_case(int points) {
    const struct row *first = rows;
    struct heading heading = {.in_ns = first->context.in_ns};
    char devices[200] = "";
    for (const struct row *row = rows; row < rows + points && !is_total(row); row++) {
        join_once(devices, sizeof devices, " and ", row->device);
        join_once(heading.what, sizeof heading.what, "; ", memory_text(row).text);
    }
    SET_TEXT(heading.who, "%s", first->joined);
    if (devices[0] != '\0') {
        APPEND(heading.who, ": %s", devices);
    }
    if (!varies(first, AXIS_THREADS) && rows[row_count - 1].threads > 0 && !is_under_load(first)) {
        APPEND(heading.who, ", %s",
               count_text((uint64_t)rows[row_count - 1].threads, "thread").text);
    }
    if (is_under_load(first)) {
        APPEND(heading.what, ", under a load of %s", first->asked[AXIS_LOAD]);
    }
    return heading;
}

static void end_group(FILE *out) {
    write_load_remarks(out, &group.load_remarks);
    write_footnotes(out, &group.footnotes);
    group.heading.who[0] = '\0';
}

static void write_heading(FILE *out, int points) {
    const struct heading heading = heading_of_case(points);
    if (strcmp(heading.who, group.heading.who) != 0 ||
        strcmp(heading.what, group.heading.what) != 0 || heading.in_ns != group.heading.in_ns) {
        end_group(out);
        group.heading = heading;
        group.layout = (struct line_layout){.verbose = verbose};
        fputc('\n', out);
        write_wrapped(out, "", 0, heading.who);
        write_wrapped(out, "", 0, heading.what);
    }
    bool widened = false;
    for (int i = 0; i < points; i++) {
        const struct point point = point_at(rows, row_count, i);
        widened |= widen_layout(&group.layout, &point);
    }
    if (widened) {
        write_column_headings(out, &group.layout);
    }
}

static void write_case(FILE *out) {
    const struct row *last = &rows[row_count - 1];
    /* Latencies do not add up, so their total has no figure. */
    const int points = count_points(rows, row_count) - (is_total(last) && last->context.in_ns);
    write_heading(out, points);
    for (int i = 0; i < points; i++) {
        const struct point point = point_at(rows, row_count, i);
        add_load_remarks(&group.load_remarks, &point);
        const struct phrase marks = mark_notes(out, &group.footnotes, point.flags, point.notes);
        write_point(out, &group.layout, &point, i == 0, marks.text);
    }
}

static bool end_case(FILE *out) {
    if (row_count == 0) {
        return true;
    }
    if (matrices_are_complete(rows)) {
        end_group(out);
        write_matrices(out);
    }
    const bool may_be_cell = !verbose && !is_window(rows);
    bool ok = true;
    if (may_be_cell && belongs_in_levels(rows, row_count)) {
        ok = levels_add(rows);
    } else if (may_be_cell && belongs_in_health(rows, row_count)) {
        ok = health_add(rows);
    } else if (may_be_cell && belongs_in_matrix(rows, row_count)) {
        ok = matrix_add(rows, row_count);
    } else {
        write_case(out);
    }
    row_count = 0;
    return ok;
}

static void end(FILE *out, const struct verdict *verdict) {
    end_group(out);
    write_matrices(out);
    write_levels(out);
    write_health(out);
    fputc('\n', out);
    write_gaps(out, verdict);
}

static void begin_verbose(FILE *out, const struct run_facts *facts) {
    verbose = true;
    write_title(out, facts);
}

const struct format table_format = {
    .begin = write_title, .row = hold_row, .end_case = end_case, .end = end};
const struct format verbose_table_format = {
    .begin = begin_verbose, .row = hold_row, .end_case = end_case, .end = end};
