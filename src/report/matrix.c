#include "report/matrix.h"
#include "base/array.h"
#include "report/cells.h"

#include <math.h>

enum { MOST_ENTRIES = 8192, MOST_LABELS = 128, ENTRY_WIDTH = 10 };
_Static_assert(SCREEN_COLUMNS / ENTRY_WIDTH <= MAX_FOOTNOTES, "a line's notes fit an empty list");

struct entry {
    char title[240], labels[2][48]; /* down and across */
    const char *meanings[2];        /* of the labels; of processors, only what they do */
    const char *runner;             /* in words, if processors are listed down; else NULL */
    finding_set findings;
    char *notes;
    const char *status; /* NULL if measured */
    double figure, badness;
    double second_figure; /* the load's rate or the link's, for a second grid; or NaN */
    bool under_load, written;
};

static struct entry *entries;
static int entry_count, held_set;
static struct load_remarks load_remarks;

static int varying_places(const struct row *row, enum axis_id *found) {
    int count = 0;
    for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        if (varies(row, axis)) {
            found[count++] = axis;
        }
    }
    return count;
}

bool belongs_in_matrix(const struct row *rows, int count) {
    enum axis_id found[AXIS_COUNT];
    /* An entry shows a join's total, and latencies have none. */
    return varying_places(rows, found) >= 2 &&
           (!rows->context.in_ns || count_points(rows, count) == 1);
}

bool matrices_are_complete(const struct row *next) {
    return entry_count > 0 && (next->context.set != held_set || entry_count >= MOST_ENTRIES);
}

static const char *label_on(const struct row *row, enum axis_id axis) {
    if (axis == AXIS_ON) {
        return row->both_ways ? row->on : row->joined;
    }
    return row->context.places[axis == AXIS_TO || (axis == AXIS_MEMORY && row->from[0] == '\0')];
}

static const char *meaning_of(const struct row *row, enum axis_id axis) {
    const bool reads = row->from[0] != '\0';
    const bool writes = row->to[0] != '\0';
    if (axis == AXIS_ON) {
        return !writes ? "reads" : !reads ? "writes" : "runs the kernel";
    }
    return axis == AXIS_MEMORY || reads != writes ? "where the data is"
           : axis == AXIS_FROM                    ? "where the data comes from"
                                                  : "where the data goes";
}

static const char any_runner[] = "the processor";

static const char *runner_of(const struct row *row) {
    return row->context.in_join                     ? "the group"
           : is_gpu(row->context.runner)            ? "the GPU"
           : row->context.runner.kind == PLACE_NUMA ? "the NUMA node"
                                                    : any_runner;
}

/* An entry shows a case's total, but must give the reason of a job that is slow or failed. */
static struct point gravest_point(const struct row *rows, int count) {
    int gravest = count_points(rows, count) - 1;
    for (int i = gravest - 1; i >= 0; i--) {
        if (rows[i].status != ROW_OK && rows[i].status >= rows[gravest].status) {
            gravest = i;
        }
    }
    return point_at(rows, count, gravest);
}

/* With its title as far as all matrices have it alike. */
static struct entry entry_of(const struct row *rows, int count) {
    const struct row *whole = &rows[count_points(rows, count) - 1];
    const struct point gravest = gravest_point(rows, count);
    add_load_remarks(&load_remarks, &gravest);
    struct entry entry = {
        .findings = gravest.flags,
        .notes = strdup(gravest.notes),
        .status = is_measured(whole)            ? NULL
                  : whole->status == ROW_FAILED ? "failed"
                                                : "-",
        .figure = headline_figure(whole),
        .second_figure = !whole->context.in_ns  ? whole->link_gbps
                         : gravest.load != NULL ? load_gbps(&gravest)
                                                : NAN,
        .under_load = gravest.load != NULL,
    };
    SET_TEXT(entry.title, "%s%s in %s, %s memory", is_load_row(rows) ? "the load's " : "",
             rows->asked[AXIS_KERNEL], rows->context.in_ns ? "ns" : "GB/s",
             rows->asked[AXIS_BACKEND]);
    JOIN(entry.title, rows->context.chosen[0] != '\0' ? ", " : "", "%s", rows->context.chosen);
    return entry;
}

bool matrix_add(const struct row *rows, int count) {
    if (!MAKE_ROOM(entries, entry_count)) {
        return false;
    }
    struct entry *entry = &entries[entry_count++];
    *entry = entry_of(rows, count);
    held_set = rows->context.set;
    enum axis_id found[AXIS_COUNT] = {0};
    const int down = varying_places(rows, found) - 2;
    if (down > 0) {
        APPEND(entry->title, ", %s %s", axes[found[0]].option.name, label_on(rows, found[0]));
    }
    APPEND(entry->title, "%s%s%s", is_total(&rows[count - 1]) ? ", totals" : "",
           rows->context.varied[0] != '\0' ? ", " : "", rows->context.varied);
    for (int i = 0; i < 2; i++) {
        SET_TEXT(entry->labels[i], "%s", label_on(rows, found[down + i]));
        entry->meanings[i] = meaning_of(rows, found[down + i]);
    }
    entry->runner = found[down] == AXIS_ON ? runner_of(rows) : NULL;
    return entry->notes != NULL;
}

static bool in_one_matrix(const struct entry *one, const struct entry *other) {
    return strcmp(one->title, other->title) == 0 &&
           strcmp(one->meanings[0], other->meanings[0]) == 0 &&
           strcmp(one->meanings[1], other->meanings[1]) == 0;
}

static struct entry *find_entry(const struct entry *wanted) {
    for (int i = entry_count - 1; i >= 0; i--) {
        if (strcmp(entries[i].labels[0], wanted->labels[0]) == 0 &&
            strcmp(entries[i].labels[1], wanted->labels[1]) == 0 &&
            in_one_matrix(&entries[i], wanted)) {
            return &entries[i];
        }
    }
    return NULL;
}

bool matrix_add_pair(const struct row *row) {
    struct entry entry = entry_of(row, 1);
    entry.badness = row->status == ROW_FAILED ? INFINITY : is_measured(row) ? 1 / row->gbps : 0;
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (*(side == SIDE_FROM ? row->from : row->to) != '\0') {
            APPEND(entry.title, side == SIDE_FROM ? ", from %s" : ", to %s",
                   row->context.relative[side]);
        }
    }
    APPEND(entry.title, "%s%s%s%s", row->both_ways ? ", both ways" : "",
           row->context.in_join ? ", joined" : "", row->context.varied[0] != '\0' ? ", " : "",
           row->context.varied);
    entry.runner = "the rank";
    entry.meanings[0] = meaning_of(row, AXIS_ON);
    entry.meanings[1] = "the rank that owns the memory";
    SET_TEXT(entry.labels[0], "rank%.0f %s", row->local_rank, row->on);
    SET_TEXT(entry.labels[1], "%s", row->context.listed_rank);
    const bool has_room = entry.notes != NULL && MAKE_ROOM(entries, entry_count);
    struct entry *known = find_entry(&entry);
    if (!has_room || (known != NULL && known->badness >= entry.badness)) {
        free(entry.notes);
    } else if (known != NULL) {
        free(known->notes);
        *known = entry;
    } else {
        entries[entry_count++] = entry;
    }
    return has_room;
}

struct grid {
    const char *labels[2][MOST_LABELS];
    int size[2];
    const struct entry *at[MOST_LABELS][MOST_LABELS];
    int width[2];
    const char *runner;
};

static int by_label(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static int find_label(const struct grid *grid, int dimension, const char *label) {
    int i = 0;
    while (i < grid->size[dimension] && strcmp(grid->labels[dimension][i], label) != 0) {
        i++;
    }
    return i;
}

/* Takes the entries that share the first one's title. One that finds its place taken, or no place,
 * is left for another matrix. */
static void lay_out(struct grid *grid, struct entry *first) {
    *grid = (struct grid){.width = {0, ENTRY_WIDTH}, .runner = first->runner};
    for (int d = 0; d < 2; d++) {
        for (const struct entry *entry = first; entry < entries + entry_count; entry++) {
            if (!entry->written && in_one_matrix(entry, first) &&
                find_label(grid, d, entry->labels[d]) == grid->size[d] &&
                grid->size[d] < MOST_LABELS) {
                grid->labels[d][grid->size[d]++] = entry->labels[d];
                grid->width[d] =
                    MAX(grid->width[d], (int)strlen(entry->labels[d]) + (MARK_WIDTH + 1) * d);
            }
        }
        qsort((void *)grid->labels[d], grid->size[d], sizeof grid->labels[d][0], by_label);
    }
    for (struct entry *entry = first; entry < entries + entry_count; entry++) {
        if (entry->written || !in_one_matrix(entry, first)) {
            continue;
        }
        const int down = find_label(grid, 0, entry->labels[0]);
        const int across = find_label(grid, 1, entry->labels[1]);
        if (down < grid->size[0] && across < grid->size[1] && grid->at[down][across] == NULL) {
            grid->at[down][across] = entry;
            entry->written = true;
            grid->runner = entry->runner == grid->runner ? grid->runner : any_runner;
        }
    }
}

/* An entry has room for one mark, so all its notes are one footnote. False if they do not fit. */
static bool mark_entries(const struct entry *const *line, struct span across,
                         struct footnotes *footnotes, int *marks) {
    const int before = footnotes->count;
    for (uint64_t i = across.first; i < across.first + across.count; i++) {
        if (line[i] != NULL && (line[i]->findings != 0 || line[i]->notes[0] != '\0') &&
            (marks[i] = add_footnote(footnotes, line[i]->findings, line[i]->notes)) == 0) {
            footnotes->count = before;
            return false;
        }
    }
    return true;
}

static void write_grid_line(FILE *out, const struct grid *grid, int down, struct span across,
                            bool second, struct footnotes *footnotes) {
    int marks[MOST_LABELS] = {0};
    while (down >= 0 && !second && !mark_entries(grid->at[down], across, footnotes, marks)) {
        write_footnotes(out, footnotes);
    }
    struct cell_line line;
    SET_TEXT(line.text, "%-*s", grid->width[0], down < 0 ? "" : grid->labels[0][down]);
    for (uint64_t i = across.first; i < across.first + across.count; i++) {
        const struct entry *entry = down < 0 ? NULL : grid->at[down][i];
        struct phrase text = {""};
        if (down < 0) {
            SET_TEXT(text.text, "%s", grid->labels[1][i]);
        } else if (entry != NULL) {
            text = figure_text(second ? entry->second_figure : entry->figure);
            if (entry->status != NULL) {
                SET_TEXT(text.text, "%s", entry->status);
            }
        }
        append_cell(&line, grid->width[1] - MARK_WIDTH, text.text, marks[i]);
    }
    write_cell_line(out, &line);
}

static void write_grid(FILE *out, const struct grid *grid, bool second) {
    static struct footnotes footnotes;
    const int per_line = MAX((SCREEN_COLUMNS - grid->width[0]) / grid->width[1], 1);
    const int blocks = (int)divide_up(grid->size[1], per_line);
    for (int block = 0; block < blocks; block++) {
        for (int down = -1; down < grid->size[0]; down++) {
            write_grid_line(out, grid, down,
                            share_of((struct span){0, grid->size[1]}, block, blocks, 1), second,
                            &footnotes);
        }
    }
    write_footnotes(out, &footnotes);
}

/* Would a second grid differ from the first? */
static bool says_more(const struct grid *grid) {
    bool differ = false;
    for (int down = 0; down < grid->size[0]; down++) {
        for (int across = 0; across < grid->size[1]; across++) {
            const struct entry *entry = grid->at[down][across];
            differ |= entry != NULL && fabs(entry->second_figure / entry->figure - 1) > 1e-6;
        }
    }
    return differ;
}

void write_matrices(FILE *out) {
    static struct grid grid;
    for (struct entry *entry = entries; entry_count > 0 && entry < entries + entry_count; entry++) {
        if (entry->written) {
            continue;
        }
        lay_out(&grid, entry);
        fputc('\n', out);
        write_wrapped(out, "", 0, entry->title);
        char legend[160];
        SET_TEXT(legend, "rows: %s%s%s; columns: %s", grid.runner != NULL ? grid.runner : "",
                 grid.runner != NULL ? " that " : "", entry->meanings[0], entry->meanings[1]);
        write_wrapped(out, "", 0, legend);
        write_grid(out, &grid, false);
        if (says_more(&grid)) {
            fputs(entry->under_load ? "the load's GB/s in the same cases:\n"
                                    : "GB/s over the busiest link, one way, in the same cases:\n",
                  out);
            write_grid(out, &grid, true);
        }
    }
    write_load_remarks(out, &load_remarks);
    for (int i = 0; i < entry_count; i++) {
        free(entries[i].notes);
    }
    free(entries);
    entries = NULL;
    entry_count = 0;
}
