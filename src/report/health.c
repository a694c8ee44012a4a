/* --preset health: a line for each NUMA node and each GPU, with a column for each check. Where a
 * check has several rows, as for a GPU's peers or after a second try, the worst is shown. */
#include "report/health.h"
#include "base/array.h"
#include "report/cells.h"

#include <math.h>

enum { LABEL_WIDTH = 6, FIGURE_WIDTH = 8, MOST_NOTE_LINES = 6 };
enum { NOTE_COLUMNS = 70 }; /* that a wrapped footnote fills on average */
enum part_kind { NODE, GPU_PART, PART_KINDS };

static const struct check {
    enum part_kind kind;
    const char *heading, *unit;
    /* The rows that it takes. Places are as the runner sees them, and "numa" is any node. */
    const char *kernel, *backend, *from, *to;
} checks[] = {
    {NODE, "triad", "GB/s", "triad", "host", "own", "own"},
    {NODE, "CPU read", "GB/s", "read", "host", "numa", ""},
    {NODE, "latency", "ns", "latency", "host", "own", ""},
    {GPU_PART, "read", "GB/s", "read", "device", "own", ""},
    {GPU_PART, "triad", "GB/s", "triad", "device", "own", "own"},
    {GPU_PART, "from host", "GB/s", "memcpy", "pinned", "cpu", "own"},
    {GPU_PART, "to host", "GB/s", "memcpy", "pinned", "own", "cpu"},
    {GPU_PART, "to peers", "min GB/s", "memcpy", "device", "own", "peer"},
    {GPU_PART, "latency", "ns", "latency", "device", "own", ""},
};
enum { CHECKS = COUNT_OF(checks) };

static const struct {
    int gravity;
    const char *word;
} statuses[] = {[ROW_OK] = {0, "ok"},
                [ROW_SKIPPED] = {1, "skipped"},
                [ROW_SLOW] = {2, "SLOW"},
                [ROW_FAILED] = {3, "FAILED"}};

static struct part_line {
    char name[16];
    enum part_kind kind;
    struct outcome {
        struct table_cell cell;
        int status, mark;
        double gbps;
        char to[16];
        int rows, bad_rows;
    } at[CHECKS];
} * parts;
static int part_count;
static struct {
    char devices[200], settings[200];
    double threads; /* the most that any check ran */
} headings[PART_KINDS];

static bool has_place(const struct row *row, int side, const char *wanted) {
    const bool unused = (side == SIDE_FROM ? row->from : row->to)[0] == '\0';
    const char *place = unused ? "" : row->context.relative[side];
    if (strcmp(wanted, "numa") == 0) {
        return row->context.runner.kind == PLACE_CPU && strchr(place, '+') == NULL &&
               strncmp(place, wanted, strlen(wanted)) == 0;
    }
    return strcmp(place, wanted) == 0 && row->context.runner.kind != PLACE_CPU;
}

/* CHECKS if none takes the row. */
static int check_of(const struct row *row) {
    const struct check *check = checks;
    while (check < checks + CHECKS &&
           !((check->kind == GPU_PART) == is_gpu(row->context.runner) &&
             strcmp(check->kernel, row->asked[AXIS_KERNEL]) == 0 &&
             strcmp(check->backend, row->asked[AXIS_BACKEND]) == 0 &&
             has_place(row, SIDE_FROM, check->from) &&
             (*check->to == '\0' || has_place(row, SIDE_TO, check->to)))) {
        check++;
    }
    return (int)(check - checks);
}

bool belongs_in_health(const struct row *rows, int count) {
    return count == 1 && strcmp(rows->preset, "health") == 0 && rows->context.varied[0] == '\0' &&
           !is_under_load(rows) && check_of(rows) < CHECKS;
}

static bool is_graver(int status, int other) {
    return statuses[status].gravity > statuses[other].gravity;
}

static void add_outcome(struct outcome *outcome, const struct row *row) {
    outcome->bad_rows += row->status != ROW_OK;
    if (outcome->rows++ == 0 || is_graver(row->status, outcome->status) ||
        (row->status == outcome->status && row->gbps < outcome->gbps)) {
        outcome->cell = cell_of(row);
        outcome->status = row->status;
        outcome->gbps = row->gbps;
        SET_TEXT(outcome->to, "%s", row->context.has_peer ? row->to : "");
    }
}

bool health_add(const struct row *row) {
    const int check = check_of(row);
    const enum part_kind kind = checks[check].kind;
    const char *name = row->context.runner.kind == PLACE_CPU ? row->from : row->on;
    int i = 0;
    while (i < part_count && strcmp(parts[i].name, name) != 0) {
        i++;
    }
    if (i == part_count) {
        if (!MAKE_ROOM(parts, part_count)) {
            return false;
        }
        parts[part_count++] = (struct part_line){.kind = kind};
        SET_TEXT(parts[i].name, "%s", name);
    }
    add_outcome(&parts[i].at[check], row);
    join_once(headings[kind].devices, sizeof headings[kind].devices, " and ", row->device);
    headings[kind].threads = fmax(headings[kind].threads, row->threads);
    if (headings[kind].settings[0] == '\0') {
        SET_TEXT(headings[kind].settings, "%s", row->context.chosen);
    }
    return true;
}

/* Says which of a GPU's links a note is about, unless all have something wrong. */
static struct table_cell cell_with_peer(const struct outcome *outcome) {
    struct table_cell cell = outcome->cell;
    if (outcome->to[0] != '\0' && outcome->bad_rows > 0 && outcome->bad_rows < outcome->rows) {
        SET_TEXT(cell.notes, outcome->bad_rows > 1 ? "to %s (and %d more)" : "to %s", outcome->to,
                 outcome->bad_rows - 1);
        APPEND(cell.notes, ": %s", outcome->cell.notes);
    }
    return cell;
}

static int note_lines(const struct footnotes *footnotes) {
    int lines = 0;
    for (int i = 0; i < footnotes->count; i++) {
        lines += (int)divide_up(strlen(footnotes->text[i]), NOTE_COLUMNS);
    }
    return lines;
}

/* The gravest cells get their footnotes first. True if the screen had no room for some. */
static bool mark_outcomes(struct footnotes *footnotes) {
    bool any_left_out = false;
    for (int gravity = statuses[ROW_FAILED].gravity; gravity >= 0; gravity--) {
        for (int i = 0; i < part_count * CHECKS; i++) {
            struct outcome *outcome = &parts[i / CHECKS].at[i % CHECKS];
            if (statuses[outcome->status].gravity != gravity) {
                continue;
            }
            const struct table_cell cell = cell_with_peer(outcome);
            const int before = footnotes->count;
            outcome->mark = mark_cell(footnotes, &cell);
            if (footnotes->count > MAX(before, 1) && note_lines(footnotes) > MOST_NOTE_LINES) {
                footnotes->count = before;
                outcome->mark = NO_ROOM_FOR_NOTE;
            }
            any_left_out |= outcome->mark == NO_ROOM_FOR_NOTE;
        }
    }
    return any_left_out;
}

static bool is_shown(int check, enum part_kind kind) {
    bool any = false;
    for (int i = 0; i < part_count && checks[check].kind == kind; i++) {
        any |= parts[i].at[check].rows > 0;
    }
    return any;
}

static void write_headings(FILE *out, enum part_kind kind) {
    char text[500];
    SET_TEXT(text, "%s", kind == NODE ? "NUMA nodes" : "GPUs");
    JOIN(text, headings[kind].devices[0] != '\0' ? ": " : "", "%s", headings[kind].devices);
    if (headings[kind].threads > 0) {
        APPEND(text, ", %s", count_text((uint64_t)headings[kind].threads, "thread").text);
    }
    JOIN(text, headings[kind].settings[0] != '\0' ? ", " : "", "%s", headings[kind].settings);
    fputc('\n', out);
    write_wrapped(out, "", 0, text);
    struct cell_line names;
    struct cell_line units;
    SET_TEXT(names.text, "%*s", LABEL_WIDTH, "");
    SET_TEXT(units.text, "%-*s", LABEL_WIDTH, kind == NODE ? "node" : "GPU");
    for (int check = 0; check < CHECKS; check++) {
        if (is_shown(check, kind)) {
            append_cell(&names, FIGURE_WIDTH, checks[check].heading, 0);
            append_cell(&units, FIGURE_WIDTH, checks[check].unit, 0);
        }
    }
    APPEND(units.text, " status");
    write_cell_line(out, &names);
    write_cell_line(out, &units);
}

static void write_part(FILE *out, const struct part_line *part) {
    struct cell_line line;
    int status = ROW_OK;
    SET_TEXT(line.text, "%-*s", LABEL_WIDTH, part->name);
    for (int check = 0; check < CHECKS; check++) {
        const struct outcome *outcome = &part->at[check];
        if (is_shown(check, part->kind)) {
            append_cell(&line, FIGURE_WIDTH, outcome->rows > 0 ? outcome->cell.figure : "-",
                        outcome->mark);
        }
        status = is_graver(outcome->status, status) ? outcome->status : status;
    }
    APPEND(line.text, " %s", statuses[status].word);
    write_cell_line(out, &line);
}

void write_health(FILE *out) {
    static struct footnotes footnotes;
    const bool notes_left_out = mark_outcomes(&footnotes);
    for (enum part_kind kind = 0; kind < PART_KINDS; kind++) {
        int written = 0;
        for (int i = 0; i < part_count; i++) {
            if (parts[i].kind == kind && written++ == 0) {
                write_headings(out, kind);
            }
            if (parts[i].kind == kind) {
                write_part(out, &parts[i]);
            }
        }
    }
    write_footnotes(out, &footnotes);
    if (notes_left_out) {
        fputs("  [+] has a note too; --verbose and --output FILE.csv show every note\n", out);
    }
    free(parts);
    parts = NULL;
    part_count = 0;
}
