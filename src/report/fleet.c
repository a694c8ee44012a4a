/* The table of a many-rank run: a line for all jobs that should run alike, however many ranks and
 * GPUs there are. Lines are held back until the run turns to another kind of processor or memory,
 * since a rank with several GPUs measures them in separate cases. */
#include "base/array.h"
#include "report/layout.h"
#include "report/suspects.h"
#include "report/wrap.h"

#include <math.h>

enum { DETAIL_COLUMNS = 21 };

struct line {
    char subject[400];   /* the heading, less the sizes that a machine may choose for itself */
    char constants[200]; /* the rest of it, as the first job had it */
    char kernel[16], detail[96], flags[64];
    bool compared, shares_total, written;
    struct lineup jobs;
    struct series totals; /* over all ranks, per case */
};

static struct line *lines;
static int line_count;
static int first_of_case = -1; /* the line that gets the case's total */
static char section[64];
static int skipped;
static char skip_reason[sizeof(struct error)];
static const char *shown_unit;
static struct footnotes footnotes;

/* Ranks number their GPUs differently, so places are named from the job's point of view. */
static struct phrase relative_places(const struct row *row, int side) {
    const char *own = side == SIDE_FROM ? row->from : row->to;
    const char *name = own[0] != '\0' ? own : row->places[side];
    struct phrase phrase = {""};
    bool after_gpu = false;
    for (size_t length = 0; *name != '\0'; name += length + (name[length] == '+')) {
        length = strcspn(name, "+");
        const bool is_own = length == strlen(row->on) && strncmp(name, row->on, length) == 0;
        const bool other_gpu = !is_own && strncmp(name, "gpu", 3) == 0;
        if (!other_gpu) {
            JOIN(phrase.text, "+", "%.*s", is_own ? 3 : (int)length, is_own ? "own" : name);
        } else if (!after_gpu) {
            JOIN(phrase.text, "+", "%s%s", row->uuid[0] != '\0' ? "peer" : "GPU",
                 strncmp(name + length, "+gpu", 4) == 0 ? "s" : "");
        }
        after_gpu = other_gpu;
    }
    return phrase;
}

static void describe_subject(struct line *line, const struct row *row) {
    const struct phrase from = relative_places(row, SIDE_FROM);
    const struct phrase to = relative_places(row, SIDE_TO);
    const bool one_place = strcmp(from.text, to.text) == 0;
    const bool local = one_place && strcmp(from.text, "own") == 0;
    SET_TEXT(line->subject, "%s", row->device);
    if (!local && strncmp(row->on, "numa", 4) == 0) {
        APPEND(line->subject, ", %s", row->on);
    }
    if (row->threads > 0 && !varies(row, AXIS_THREADS)) {
        APPEND(line->subject, ", %s", count_text((uint64_t)row->threads, "thread").text);
    }
    APPEND(line->subject, ": %s memory", row->backend);
    if (!one_place) {
        APPEND(line->subject, " from %s to %s", from.text, to.text);
    } else if (!local) {
        APPEND(line->subject, " on %s", from.text);
    }
    /* Some pairs of a healthy machine have faster links than others. */
    if ((strstr(from.text, "peer") != NULL || strstr(to.text, "peer") != NULL) &&
        row->link_gbps > 0 && row->peak_gbps > 0) {
        APPEND(line->subject, " at up to %.4g GB/s", row->peak_gbps);
    }
    if (strcmp(row->both_ways, "yes") == 0) {
        APPEND(line->subject, ", both ways");
    } else if (strcmp(row->joined, row->on) != 0) {
        APPEND(line->subject, ", joined");
    }
}

/* The index of the row's line; negative if there is no memory for a new one. */
static int line_of(const struct row *row) {
    struct line line = {.compared = !has_flag(row, "oversubscribed")};
    describe_subject(&line, row);
    SET_TEXT(line.constants, "%s", constants_text(row).text);
    SET_TEXT(line.kernel, "%s", row->kernel);
    SET_TEXT(line.detail, "%s", row->varied);
    line.jobs.less_is_better = is_latency(row);
    static const char *const flags[] = {"in-cache", "oversubscribed", "staged"};
    for (int i = 0; i < COUNT_OF(flags); i++) {
        if (has_flag(row, flags[i])) {
            JOIN(line.flags, "; ", "%s", flags[i]);
        }
    }
    for (int i = line_count - 1; i >= 0; i--) {
        const struct line *known = &lines[i];
        if (strcmp(known->detail, line.detail) == 0 && strcmp(known->kernel, line.kernel) == 0 &&
            strcmp(known->flags, line.flags) == 0 && strcmp(known->subject, line.subject) == 0) {
            return i;
        }
    }
    if (!MAKE_ROOM(lines, line_count)) {
        return -1;
    }
    lines[line_count] = line;
    return line_count++;
}

static void write_heading(FILE *out, const struct line *line) {
    const char *unit = line->jobs.less_is_better ? "ns" : "GB/s";
    if (shown_unit == NULL || strcmp(unit, shown_unit) != 0) {
        shown_unit = unit;
        fprintf(out, "\n%-*s%6s%9s%9s%9s%10s\n", 8 + DETAIL_COLUMNS, unit, "jobs", "min", "median",
                "max", "all ranks");
    }
    char heading[sizeof line->subject + sizeof line->constants];
    SET_TEXT(heading, "%s%s%s", line->subject, line->constants[0] != '\0' ? ", " : "",
             line->constants);
    const bool fits = strlen(heading) <= SCREEN_COLUMNS || line->constants[0] == '\0';
    write_wrapped(out, "", 0, fits ? heading : line->subject);
    if (!fits) {
        write_wrapped(out, "", 0, line->constants);
    }
}

static void write_line(FILE *out, const struct line *line) {
    char notes[200];
    SET_TEXT(notes, "%s", line->flags);
    if (line->shares_total && line->totals.count > 0) {
        JOIN(notes, "; ", "all ranks: with the jobs under other headings that ran at once");
    }
    const struct phrase marks = mark_notes(out, &footnotes, notes);
    const struct summary each = summarise(line->jobs.figures.values, line->jobs.figures.count);
    if (strlen(line->detail) > DETAIL_COLUMNS) {
        write_wrapped(out, line->kernel, 8, line->detail);
        fprintf(out, "%*s", 8 + DETAIL_COLUMNS, "");
    } else {
        fprintf(out, "%-8s%-*s", line->kernel, DETAIL_COLUMNS, line->detail);
    }
    fprintf(out, "%6d%9s%9s%9s%10s", line->jobs.figures.count, figure_text(each.least).text,
            figure_text(each.median).text, figure_text(each.most).text,
            figure_text(summarise(line->totals.values, line->totals.count).median).text);
    fprintf(out, marks.text[0] != '\0' ? " [%s]\n" : "%s\n", marks.text);
}

static bool under_one_heading(const struct line *one, const struct line *other) {
    return strcmp(one->subject, other->subject) == 0 &&
           strcmp(one->constants, other->constants) == 0 &&
           one->jobs.less_is_better == other->jobs.less_is_better;
}

static bool write_section(FILE *out) {
    bool ok = true;
    for (struct line *first = lines; first < lines + line_count; first++) {
        if (!first->written) {
            write_heading(out, first);
            for (struct line *line = first; line < lines + line_count; line++) {
                if (under_one_heading(line, first)) {
                    write_line(out, line);
                    line->written = true;
                }
            }
        }
        ok &= !first->compared || accuse_laggards(&first->jobs);
        lineup_free(&first->jobs);
        series_free(&first->totals);
    }
    free(lines);
    lines = NULL;
    line_count = 0;
    return ok;
}

static bool hold_measured(FILE *out, const struct row *row) {
    if (first_of_case < 0) {
        char now[sizeof section];
        SET_TEXT(now, "%d %s %d", row->set, row->backend, strcmp(row->joined, row->on) == 0);
        if (strcmp(now, section) != 0 && !write_section(out)) {
            return false;
        }
        SET_TEXT(section, "%s", now);
    }
    const int index = line_of(row);
    if (index < 0) {
        return false;
    }
    first_of_case = first_of_case < 0 ? index : first_of_case;
    lines[first_of_case].shares_total |= index != first_of_case;
    return lineup_add(&lines[index].jobs, row);
}

static bool hold_row(FILE *out, const struct row *row, const double *samples) {
    (void)samples;
    if (is_total(row) && isnan(row->rank)) {
        return !is_measured(row) || is_latency(row) || first_of_case < 0 ||
               series_add(&lines[first_of_case].totals, row->gbps);
    }
    if (is_total(row)) {
        return row->verdict != ROW_SLOW || accuse_row(row);
    }
    if (row->verdict == ROW_SKIPPED) {
        if (skipped++ == 0) {
            SET_TEXT(skip_reason, "%s on %s (rank %.0f): %s", row->kernel, machine_name(row),
                     row->rank, row->notes);
        }
        return true;
    }
    return (row->verdict == ROW_OK || accuse_row(row)) &&
           (!is_measured(row) || hold_measured(out, row));
}

static bool end_case(FILE *out) {
    (void)out;
    first_of_case = -1;
    return true;
}

static void end(FILE *out, int status) {
    (void)status;
    const bool complete = write_section(out);
    write_footnotes(out, &footnotes);
    fputc('\n', out);
    if (skipped > 0) {
        char text[sizeof skip_reason + 64];
        SET_TEXT(text, "Skipped %s, first %s", count_text(skipped, "job").text, skip_reason);
        write_wrapped(out, "", 0, text);
    }
    if (complete) {
        write_suspects(out);
    } else {
        fputs("There was too little memory to compare the ranks.\n", out);
    }
    skipped = 0;
    shown_unit = NULL;
}

const struct format fleet_format = {write_title, hold_row, end_case, end, false};
