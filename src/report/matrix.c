#include "report/matrix.h"

#include "base/array.h"
#include "report/layout.h"
#include "report/wrap.h"

#include <math.h>

enum { MOST_CELLS = 8192, MOST_LABELS = 128, CELL_COLUMNS = 10 };
_Static_assert(SCREEN_COLUMNS / CELL_COLUMNS <= MAX_FOOTNOTES, "a line's notes fit an empty list");

struct cell {
    char title[240], labels[2][48]; /* down and across */
    char *notes;
    const char *status; /* NULL if measured */
    double figure, link_gbps;
    bool written;
};

static struct cell *cells;
static int cell_count, held_set;

static int varying_places(const struct row *row, enum axis *axes) {
    int count = 0;
    for (enum axis axis = AXIS_ON; axis <= AXIS_TO; axis++) {
        if (varies(row, axis)) {
            axes[count++] = axis;
        }
    }
    return count;
}

bool belongs_in_matrix(const struct row *row) {
    enum axis axes[AXIS_COUNT];
    return varying_places(row, axes) >= 2;
}

bool matrices_are_complete(const struct row *next) {
    return cell_count > 0 && (next->set != held_set || cell_count >= MOST_CELLS);
}

static const char *label_on(const struct row *row, enum axis axis) {
    if (axis == AXIS_ON) {
        return strcmp(row->both_ways, "yes") == 0 ? row->on : row->joined;
    }
    return row->places[axis == AXIS_TO || (axis == AXIS_MEMORY && row->from[0] == '\0')];
}

/* A cell shows a case's total, but must give the reason of a job that is slow or failed. */
static const char *gravest_notes(const struct row *rows, int count) {
    const struct row *gravest = &rows[count - 1];
    for (int i = count - 2; i >= 0; i--) {
        if (rows[i].verdict != ROW_OK && rows[i].verdict >= gravest->verdict) {
            gravest = &rows[i];
        }
    }
    return gravest->notes;
}

bool matrix_add(const struct row *rows, int count) {
    static const char *const names[] = {
        [AXIS_ON] = "on", [AXIS_MEMORY] = "memory", [AXIS_FROM] = "from", [AXIS_TO] = "to"};
    if (!MAKE_ROOM(cells, cell_count)) {
        return false;
    }
    const struct row *whole = &rows[count - 1];
    struct cell *cell = &cells[cell_count++];
    *cell = (struct cell){
        .notes = strdup(gravest_notes(rows, count)),
        .status = is_measured(whole)             ? NULL
                  : whole->verdict == ROW_FAILED ? "failed"
                                                 : "-",
        .figure = headline_figure(whole),
        .link_gbps = whole->link_gbps,
    };
    held_set = rows->set;
    enum axis axes[AXIS_COUNT] = {0};
    const int down = varying_places(rows, axes) - 2;
    SET_TEXT(cell->title, "%s in %s, %s memory", rows->kernel, is_latency(rows) ? "ns" : "GB/s",
             rows->backend);
    /* Default sizes differ from cell to cell, and a skipped cell may have none. */
    if (!varies(rows, AXIS_SIZE) && strspn(rows->size, "0123456789") == strlen(rows->size)) {
        APPEND(cell->title, ", %s per array", byte_text(strtoull(rows->size, NULL, 10)).text);
    }
    if (!varies(rows, AXIS_TYPE) && strcmp(rows->type, "float") == 0) {
        APPEND(cell->title, ", float");
    }
    if (down > 0) {
        APPEND(cell->title, ", %s %s", names[axes[0]], label_on(rows, axes[0]));
    }
    APPEND(cell->title, "%s%s%s: %s down, %s across", count > 1 ? ", totals" : "",
           rows->varied[0] != '\0' ? ", " : "", rows->varied, names[axes[down]],
           names[axes[down + 1]]);
    for (int i = 0; i < 2; i++) {
        SET_TEXT(cell->labels[i], "%s", label_on(rows, axes[down + i]));
    }
    return cell->notes != NULL;
}

struct grid {
    const char *labels[2][MOST_LABELS];
    int size[2];
    const struct cell *at[MOST_LABELS][MOST_LABELS];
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

/* Takes the cells that share the first one's title. One that finds its place taken, or no place,
 * is left for another matrix. */
static void lay_out(struct grid *grid, struct cell *first) {
    *grid = (struct grid){.width = {0, CELL_COLUMNS}};
    for (int d = 0; d < 2; d++) {
        for (const struct cell *cell = first; cell < cells + cell_count; cell++) {
            if (!cell->written && strcmp(cell->title, first->title) == 0 &&
                find_label(grid, d, cell->labels[d]) == grid->size[d] &&
                grid->size[d] < MOST_LABELS) {
                grid->labels[d][grid->size[d]++] = cell->labels[d];
                grid->width[d] = MAX(grid->width[d], (int)strlen(cell->labels[d]) + 3 * d);
            }
        }
        qsort((void *)grid->labels[d], grid->size[d], sizeof grid->labels[d][0], by_label);
    }
    for (struct cell *cell = first; cell < cells + cell_count; cell++) {
        if (cell->written || strcmp(cell->title, first->title) != 0) {
            continue;
        }
        const int down = find_label(grid, 0, cell->labels[0]);
        const int across = find_label(grid, 1, cell->labels[1]);
        if (down < grid->size[0] && across < grid->size[1] && grid->at[down][across] == NULL) {
            grid->at[down][across] = cell;
            cell->written = true;
        }
    }
}

/* A cell has room for one mark, so all its notes are one footnote. False if they do not fit. */
static bool mark_cells(const struct cell *const *line, struct span across,
                       struct footnotes *footnotes, int *marks) {
    const int before = footnotes->count;
    for (uint64_t i = across.first; i < across.first + across.count; i++) {
        const char *notes = line[i] != NULL ? line[i]->notes : "";
        if (*notes != '\0' && (marks[i] = add_footnote(footnotes, notes, strlen(notes))) == 0) {
            footnotes->count = before;
            return false;
        }
    }
    return true;
}

static void write_grid_line(FILE *out, const struct grid *grid, int down, struct span across,
                            bool links, struct footnotes *footnotes) {
    int marks[MOST_LABELS] = {0};
    while (down >= 0 && !links && !mark_cells(grid->at[down], across, footnotes, marks)) {
        write_footnotes(out, footnotes);
    }
    char line[4 * SCREEN_COLUMNS];
    SET_TEXT(line, "%-*s", grid->width[0], down < 0 ? "" : grid->labels[0][down]);
    for (uint64_t i = across.first; i < across.first + across.count; i++) {
        const struct cell *cell = down < 0 ? NULL : grid->at[down][i];
        struct phrase text = {""};
        if (down < 0) {
            SET_TEXT(text.text, "%s", grid->labels[1][i]);
        } else if (cell != NULL) {
            text = figure_text(links ? cell->link_gbps : cell->figure);
            if (cell->status != NULL) {
                SET_TEXT(text.text, "%s", cell->status);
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
            const struct cell *cell = grid->at[down][across];
            differ |= cell != NULL && fabs(cell->link_gbps / cell->figure - 1) > 1e-6;
        }
    }
    return differ;
}

void write_matrices(FILE *out) {
    static struct grid grid;
    for (struct cell *cell = cells; cell_count > 0 && cell < cells + cell_count; cell++) {
        if (cell->written) {
            continue;
        }
        lay_out(&grid, cell);
        fputc('\n', out);
        write_wrapped(out, "", 0, cell->title);
        write_grid(out, &grid, false);
        if (links_differ(&grid)) {
            fputs("and over the busiest link, one way:\n", out);
            write_grid(out, &grid, true);
        }
    }
    for (int i = 0; i < cell_count; i++) {
        free(cells[i].notes);
    }
    free(cells);
    cells = NULL;
    cell_count = 0;
}
