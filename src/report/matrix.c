#include "base/array.h"
#include "report/layout.h"

#include <math.h>

enum { MOST_ENTRIES = 8192, MOST_LABELS = 128, ENTRY_WIDTH = 10 };
_Static_assert(SCREEN_COLUMNS / ENTRY_WIDTH <= MAX_FOOTNOTES, "a line's notes fit an empty list");

struct entry {
    char title[240], labels[2][48]; /* down and across */
    finding_set findings;
    char *notes;
    const char *status; /* NULL if measured */
    double figure, link_gbps, badness;
    bool written;
};

static struct entry *entries;
static int entry_count, held_set;

static int varying_places(const struct row *row, enum axis_id *found) {
    int count = 0;
    for (enum axis_id axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        if (varies(row, axis)) {
            found[count++] = axis;
        }
    }
    return count;
}

bool belongs_in_matrix(const struct row *row) {
    enum axis_id found[AXIS_COUNT];
    return varying_places(row, found) >= 2;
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

/* An entry shows a case's total, but must give the reason of a job that is slow or failed. */
static const struct row *gravest_row(const struct row *rows, int count) {
    const struct row *gravest = &rows[count - 1];
    for (int i = count - 2; i >= 0; i--) {
        if (rows[i].status != ROW_OK && rows[i].status >= gravest->status) {
            gravest = &rows[i];
        }
    }
    return gravest;
}

/* With its title as far as all matrices have it alike. */
static struct entry entry_of(const struct row *rows, int count) {
    const struct row *whole = &rows[count - 1];
    struct entry entry = {
        .findings = gravest_row(rows, count)->findings & FINDINGS_THAT(is_flag),
        .notes = strdup(gravest_row(rows, count)->notes),
        .status = is_measured(whole)            ? NULL
                  : whole->status == ROW_FAILED ? "failed"
                                                : "-",
        .figure = headline_figure(whole),
        .link_gbps = whole->link_gbps,
    };
    SET_TEXT(entry.title, "%s in %s, %s memory", rows->asked[AXIS_KERNEL],
             rows->context.in_ns ? "ns" : "GB/s", rows->asked[AXIS_BACKEND]);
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
    APPEND(entry->title, "%s%s%s: %s down, %s across", count > 1 ? ", totals" : "",
           rows->context.varied[0] != '\0' ? ", " : "", rows->context.varied,
           axes[found[down]].option.name, axes[found[down + 1]].option.name);
    for (int i = 0; i < 2; i++) {
        SET_TEXT(entry->labels[i], "%s", label_on(rows, found[down + i]));
    }
    return entry->notes != NULL;
}

static struct entry *find_entry(const struct entry *wanted) {
    for (int i = entry_count - 1; i >= 0; i--) {
        if (strcmp(entries[i].labels[0], wanted->labels[0]) == 0 &&
            strcmp(entries[i].labels[1], wanted->labels[1]) == 0 &&
            strcmp(entries[i].title, wanted->title) == 0) {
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
    APPEND(entry.title, "%s%s%s%s: runner down, owner across", row->both_ways ? ", both ways" : "",
           row->context.in_join ? ", joined" : "", row->context.varied[0] != '\0' ? ", " : "",
           row->context.varied);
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
    *grid = (struct grid){.width = {0, ENTRY_WIDTH}};
    for (int d = 0; d < 2; d++) {
        for (const struct entry *entry = first; entry < entries + entry_count; entry++) {
            if (!entry->written && strcmp(entry->title, first->title) == 0 &&
                find_label(grid, d, entry->labels[d]) == grid->size[d] &&
                grid->size[d] < MOST_LABELS) {
                grid->labels[d][grid->size[d]++] = entry->labels[d];
                grid->width[d] = MAX(grid->width[d], (int)strlen(entry->labels[d]) + 3 * d);
            }
        }
        qsort((void *)grid->labels[d], grid->size[d], sizeof grid->labels[d][0], by_label);
    }
    for (struct entry *entry = first; entry < entries + entry_count; entry++) {
        if (entry->written || strcmp(entry->title, first->title) != 0) {
            continue;
        }
        const int down = find_label(grid, 0, entry->labels[0]);
        const int across = find_label(grid, 1, entry->labels[1]);
        if (down < grid->size[0] && across < grid->size[1] && grid->at[down][across] == NULL) {
            grid->at[down][across] = entry;
            entry->written = true;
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
                            bool links, struct footnotes *footnotes) {
    int marks[MOST_LABELS] = {0};
    while (down >= 0 && !links && !mark_entries(grid->at[down], across, footnotes, marks)) {
        write_footnotes(out, footnotes);
    }
    char line[4 * SCREEN_COLUMNS];
    SET_TEXT(line, "%-*s", grid->width[0], down < 0 ? "" : grid->labels[0][down]);
    for (uint64_t i = across.first; i < across.first + across.count; i++) {
        const struct entry *entry = down < 0 ? NULL : grid->at[down][i];
        struct phrase text = {""};
        if (down < 0) {
            SET_TEXT(text.text, "%s", grid->labels[1][i]);
        } else if (entry != NULL) {
            text = figure_text(links ? entry->link_gbps : entry->figure);
            if (entry->status != NULL) {
                SET_TEXT(text.text, "%s", entry->status);
            }
        }
        APPEND(line, "%*s", grid->width[1] - 3, text.text);
        APPEND(line, marks[i] > 0 ? "[%d]" : "   ", marks[i]);
    }
    size_t length = strlen(line);
    while (length > 0 && line[length - 1] == ' ') {
        length--;
    }
    fprintf(out, "%.*s\n", (int)length, line);
}

static void write_grid(FILE *out, const struct grid *grid, bool links) {
    static struct footnotes footnotes;
    const int per_line = MAX((SCREEN_COLUMNS - grid->width[0]) / grid->width[1], 1);
    const int blocks = (int)divide_up(grid->size[1], per_line);
    for (int block = 0; block < blocks; block++) {
        for (int down = -1; down < grid->size[0]; down++) {
            write_grid_line(out, grid, down,
                            share_of((struct span){0, grid->size[1]}, block, blocks, 1), links,
                            &footnotes);
        }
    }
    write_footnotes(out, &footnotes);
}

static bool links_differ(const struct grid *grid) {
    bool differ = false;
    for (int down = 0; down < grid->size[0]; down++) {
        for (int across = 0; across < grid->size[1]; across++) {
            const struct entry *entry = grid->at[down][across];
            differ |= entry != NULL && fabs(entry->link_gbps / entry->figure - 1) > 1e-6;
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
        write_grid(out, &grid, false);
        if (links_differ(&grid)) {
            fputs("and over the busiest link, one way:\n", out);
            write_grid(out, &grid, true);
        }
    }
    for (int i = 0; i < entry_count; i++) {
        free(entries[i].notes);
    }
    free(entries);
    entries = NULL;
    entry_count = 0;
}
