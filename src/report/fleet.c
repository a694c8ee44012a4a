/* The table of a many-rank run: a line for all jobs that should run alike, however many ranks and
 * GPUs there are. Lines are held back until the run turns to another kind of processor or memory,
 * since a rank with several GPUs measures them in separate cases. */
#include "base/array.h"
#include "report/closing.h"
#include "report/matrix.h"
#include "report/points.h"

#include <math.h>

enum { DETAIL_COLUMNS = 21 };

struct line {
    char subject[400];   /* the heading, less the sizes that a machine may choose for itself */
    char constants[200]; /* the rest of it, as the first job had it */
    char kernel[16], detail[96];
    finding_set flags, of_some; /* all its jobs have the first */
    bool in_ns, under_load, shares_total, written;
    struct series figures;
    struct series totals; /* over all ranks, per case */
    struct series loads;  /* the rate of each job's load */
};

static struct line *lines;
static int line_count;
static int first_of_case = -1; /* the line that gets the case's total */
static struct held_section {
    int set;
    bool in_join;
    char backend[16];
} section;
static int skipped;
static char skip_reason[sizeof(struct error)];
static char shown_headings[2 * (SCREEN_COLUMNS + 1)];
static struct load_remarks load_remarks;
/* Of the rank whose rows are arriving: its loads follow its chases, in the same order. */
static int chase_lines[MAX_JOBS], chase_count;
static struct footnotes footnotes;

static void describe_subject(struct line *line, const struct row *row) {
    const char *from = row->context.relative[SIDE_FROM];
    const char *to = row->context.relative[SIDE_TO];
    const bool one_place = strcmp(from, to) == 0;
    const bool local = one_place && strcmp(from, "own") == 0;
    SET_TEXT(line->subject, "%s", row->device);
    if (!local && row->context.runner.kind == PLACE_NUMA) {
        APPEND(line->subject, ", %s", row->on);
    }
    if (row->threads > 0 && !varies(row, AXIS_THREADS)) {
        APPEND(line->subject, ", %s", count_text((uint64_t)row->threads, "thread").text);
    }
    APPEND(line->subject, ": %s memory", row->asked[AXIS_BACKEND]);
    if (!one_place) {
        APPEND(line->subject, " from %s to %s", from, to);
    } else if (!local) {
        APPEND(line->subject, " on %s", from);
    }
    if (!isnan(row->local_rank) && !row->context.has_peer) {
        APPEND(line->subject, " of the same GPU");
    }
    /* Some pairs of a healthy machine have faster links than others. */
    if (row->context.has_peer && row->link_gbps > 0 && row->peak_gbps > 0) {
        APPEND(line->subject, " at up to %.4g GB/s", row->peak_gbps);
    }
    if (row->both_ways) {
        APPEND(line->subject, ", both ways");
    } else if (row->context.in_join) {
        APPEND(line->subject, ", joined");
    }
    if (is_under_load(row)) {
        APPEND(line->subject, ", under a load of %s", row->asked[AXIS_LOAD]);
    }
}

static void describe_detail(struct line *line, const struct row *row) {
    const char *varied = row->context.varied;
    /* The load's kernel comes first among the settings, and the subject has it already. */
    if (is_under_load(row) && varies(row, AXIS_LOAD)) {
        varied += strcspn(varied, ",");
        varied += strspn(varied, ", ");
    }
    SET_TEXT(line->detail, "%s", varied);
    if (is_under_load(row) && !varies(row, AXIS_LOAD_PERCENT)) {
        JOIN(line->detail, ", ", axes[AXIS_LOAD_PERCENT].phrase, row->asked[AXIS_LOAD_PERCENT]);
    }
}

/* The index of the row's line; negative if there is no memory for a new one. */
static int line_of(const struct row *row) {
    struct line line = {.flags = row->findings & (FINDINGS_THAT(separates) | FOUND(OVERSUBSCRIBED)),
                        .in_ns = row->context.in_ns,
                        .under_load = is_under_load(row)};
    describe_subject(&line, row);
    SET_TEXT(line.constants, "%s", row->context.constants);
    SET_TEXT(line.kernel, "%s", row->asked[AXIS_KERNEL]);
    describe_detail(&line, row);
    for (int i = line_count - 1; i >= 0; i--) {
        const struct line *known = &lines[i];
        if (strcmp(known->detail, line.detail) == 0 && strcmp(known->kernel, line.kernel) == 0 &&
            known->flags == line.flags && strcmp(known->subject, line.subject) == 0) {
            return i;
        }
    }
    if (!MAKE_ROOM(lines, line_count)) {
        return -1;
    }
    lines[line_count] = line;
    return line_count++;
}

/* Latencies do not add up, so their last column is the load's, or is left out. */
static void write_column_headings(FILE *out, const struct line *line, int detail_columns) {
    const char *unit = line->in_ns ? "ns" : "GB/s";
    const bool has_last = !line->in_ns || line->under_load;
    char names[SCREEN_COLUMNS];
    char units[SCREEN_COLUMNS];
    SET_TEXT(names, "%-8s%-*s%6s%9s%9s%9s%10s", "kernel", detail_columns,
             detail_columns > 0 ? "settings" : "", "jobs", "min", "median", "max",
             line->under_load ? "each load"
             : has_last       ? "all ranks"
                              : "");
    SET_TEXT(units, "%*s%9s%9s%9s%10s", 8 + detail_columns + 6, "", unit, unit, unit,
             has_last ? "GB/s" : "");
    char headings[sizeof shown_headings];
    SET_TEXT(headings, "%s\n%s", trim_end(names), trim_end(units));
    if (strcmp(headings, shown_headings) != 0) {
        SET_TEXT(shown_headings, "%s", headings);
        fprintf(out, "\n%s\n", headings);
    }
}

static void write_heading(FILE *out, const struct line *line) {
    char heading[sizeof line->subject + sizeof line->constants];
    SET_TEXT(heading, "%s%s%s", line->subject, line->constants[0] != '\0' ? ", " : "",
             line->constants);
    const bool fits = strlen(heading) <= SCREEN_COLUMNS || line->constants[0] == '\0';
    write_wrapped(out, "", 0, fits ? heading : line->subject);
    if (!fits) {
        write_wrapped(out, "", 0, line->constants);
    }
}

static void write_line(FILE *out, const struct line *line, int detail_columns) {
    const bool shared = line->shares_total && line->totals.count > 0;
    const struct phrase marks = mark_notes(
        out, &footnotes, line->flags | line->of_some,
        shared ? "this total includes the jobs under other headings that ran at the same time"
               : "");
    const struct summary each = summarise(line->figures.values, line->figures.count);
    if (strlen(line->detail) > DETAIL_COLUMNS) {
        write_wrapped(out, line->kernel, 8, line->detail);
        fprintf(out, "%*s", 8 + DETAIL_COLUMNS, "");
    } else {
        fprintf(out, "%-8s%-*s", line->kernel, detail_columns, line->detail);
    }
    fprintf(out, "%6d%9s%9s%9s", line->figures.count, figure_text(each.least).text,
            figure_text(each.median).text, figure_text(each.most).text);
    const struct series *last = line->under_load ? &line->loads : &line->totals;
    if (line->under_load || !line->in_ns) {
        const bool is_idle = line->under_load && last->count == 0;
        fprintf(out, "%10s",
                figure_text(is_idle ? 0 : summarise(last->values, last->count).median).text);
    }
    fprintf(out, marks.text[0] != '\0' ? " [%s]\n" : "%s\n", marks.text);
}

static bool under_one_heading(const struct line *one, const struct line *other) {
    return strcmp(one->subject, other->subject) == 0 &&
           strcmp(one->constants, other->constants) == 0 && one->in_ns == other->in_ns;
}

static void write_section(FILE *out) {
    int detail_columns = 0;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        detail_columns = line->detail[0] != '\0' ? DETAIL_COLUMNS : detail_columns;
    }
    for (struct line *first = lines; first < lines + line_count; first++) {
        if (!first->written) {
            write_column_headings(out, first, detail_columns);
            write_heading(out, first);
            for (struct line *line = first; line < lines + line_count; line++) {
                if (under_one_heading(line, first)) {
                    write_line(out, line, detail_columns);
                    line->written = true;
                }
            }
        }
        series_free(&first->figures);
        series_free(&first->totals);
        series_free(&first->loads);
    }
    write_load_remarks(out, &load_remarks);
    free(lines);
    lines = NULL;
    line_count = 0;
}

static bool hold_measured(FILE *out, const struct row *row) {
    if (first_of_case < 0 &&
        (section.set != row->context.set || section.in_join != row->context.in_join ||
         strcmp(section.backend, row->asked[AXIS_BACKEND]) != 0)) {
        write_section(out);
        section = (struct held_section){row->context.set, row->context.in_join, ""};
        SET_TEXT(section.backend, "%s", row->asked[AXIS_BACKEND]);
    }
    const int index = line_of(row);
    if (index < 0) {
        return false;
    }
    first_of_case = first_of_case < 0 ? index : first_of_case;
    lines[first_of_case].shares_total |= index != first_of_case;
    lines[index].of_some |= row->findings & (FOUND(DRIFT) | FOUND(CUT_SHORT));
    chase_lines[row->context.job] = index;
    const struct point point = point_at(row, 1, 0);
    add_load_remarks(&load_remarks, &point);
    return series_add(&lines[index].figures, headline_figure(row));
}

static bool hold_load(const struct row *load) {
    const int index = chase_lines[load->context.job - chase_count];
    add_load_remarks(&load_remarks, &(struct point){.row = load, .load = load});
    return index < 0 || series_add(&lines[index].loads, load->gbps);
}

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)samples;
    if (is_window(row) || row->context.is_gap) {
        return true;
    }
    if (is_total(row) && isnan(row->rank)) {
        return !is_measured(row) || row->context.in_ns || first_of_case < 0 ||
               series_add(&lines[first_of_case].totals, row->gbps);
    }
    if (!is_total(row) && row->context.listed_rank[0] != '\0' && is_gpu(row->context.runner) &&
        !matrix_add_pair(row)) {
        return false;
    }
    if (!is_total(row) && row->status == ROW_SKIPPED && skipped++ == 0) {
        SET_TEXT(skip_reason, "%s on %s (rank %.0f): %s", row->asked[AXIS_KERNEL],
                 machine_name(row), row->rank, row->notes);
    }
    if (is_load_row(row)) {
        return !is_measured(row) || hold_load(row);
    }
    chase_lines[row->context.job] = -1;
    chase_count = row->context.job + 1;
    return is_total(row) || !is_measured(row) || hold_measured(out, row);
}

static bool end_case(FILE *out) {
    (void)out;
    first_of_case = -1;
    return true;
}

static void end(FILE *out, const struct verdict *verdict) {
    write_section(out);
    write_footnotes(out, &footnotes);
    write_matrices(out);
    fputc('\n', out);
    if (skipped > 0) {
        char text[sizeof skip_reason + 64];
        SET_TEXT(text, "Skipped %s, first %s", count_text(skipped, "job").text, skip_reason);
        write_wrapped(out, "", 0, text);
    }
    write_outliers(out, verdict);
    write_gaps(out, verdict);
    skipped = 0;
    shown_headings[0] = '\0';
}

const struct format fleet_format = {
    .begin = write_title, .row = hold_row, .end_case = end_case, .end = end};
