/* --preset levels: a table for each processor, with a line per level and a column per kernel. */
#include "report/levels.h"
#include "base/array.h"
#include "report/cells.h"

#include <string.h>

enum { LABEL_WIDTH = 18, FIGURE_WIDTH = 11, KERNELS_ACROSS = 4 };
_Static_assert((int)KERNELS_ACROSS <= (int)MAX_FOOTNOTES, "a line's notes fit an empty list");

static const struct {
    const char *kernel, *unit;
} across[KERNELS_ACROSS] = {
    {"read", "GB/s"}, {"write", "GB/s"}, {"copy", "GB/s"}, {"latency", "ns"}};

static struct line {
    char on[16], device[96], label[16], settings[200];
    double threads;
    struct table_cell cell[KERNELS_ACROSS];
    bool written;
} * lines;
static int line_count;

static int column_of(const struct row *row) {
    int column = 0;
    while (column < KERNELS_ACROSS && strcmp(across[column].kernel, row->asked[AXIS_KERNEL]) != 0) {
        column++;
    }
    return column;
}

/* NULL for a size or a place that is no level. */
static const char *label_of(const struct row *row) {
    const char *size = row->asked[AXIS_SIZE];
    const bool over_link = is_gpu(row->context.runner) &&
                           (strcmp(row->from, "cpu") == 0 || strcmp(row->to, "cpu") == 0);
    if (!row->context.in_near_memory || (size[0] != 'L' && strcmp(size, "auto") != 0)) {
        return NULL;
    }
    return size[0] == 'L' ? size : over_link ? "host link" : "memory";
}

bool belongs_in_levels(const struct row *rows, int count) {
    const unsigned shown = 1U << AXIS_ON | 1U << AXIS_KERNEL | 1U << AXIS_SIZE;
    return count == 1 && !is_under_load(rows) && strcmp(rows->preset, "levels") == 0 &&
           (rows->context.varying & ~shown) == 0 && column_of(rows) < KERNELS_ACROSS &&
           label_of(rows) != NULL;
}

bool levels_add(const struct row *row) {
    const int column = column_of(row);

    int i = 0;
    while (i < line_count &&
           (strcmp(lines[i].on, row->on) != 0 || strcmp(lines[i].label, label_of(row)) != 0 ||
            lines[i].cell[column].figure[0] != '\0')) {
        i++;
    }
    if (i == line_count) {
        if (!MAKE_ROOM(lines, line_count)) {
            return false;
        }
        struct line *line = &lines[line_count++];
        *line = (struct line){.threads = row->threads};
        SET_TEXT(line->on, "%s", row->on);
        SET_TEXT(line->device, "%s", row->device);
        SET_TEXT(line->label, "%s", label_of(row));
        SET_TEXT(line->settings, "%s", row->context.chosen);
    }
    struct line *line = &lines[i];
    line->cell[column] = cell_of(row);
    /* That a level's arrays are in a cache is no news. */
    line->cell[column].flags &= ~(line->label[0] == 'L' ? FOUND(IN_CACHE) : 0);
    return true;
}

static bool is_shown(int column, const char *on) {
    bool any = false;
    for (const struct line *line = lines; line < lines + line_count; line++) {
        any |= strcmp(line->on, on) == 0 && line->cell[column].figure[0] != '\0';
    }
    return any;
}

static void write_heading(FILE *out, const struct line *first) {
    char text[400];
    SET_TEXT(text, "%s: %s", first->on, first->device);
    if (first->threads > 0) {
        APPEND(text, ", %s", count_text((uint64_t)first->threads, "thread").text);
    }
    JOIN(text, first->settings[0] != '\0' ? ", " : "", "%s", first->settings);
    fputc('\n', out);
    write_wrapped(out, "", 0, text);
    struct cell_line headings;
    SET_TEXT(headings.text, "%-*s", LABEL_WIDTH, "level");
    for (int column = 0; column < KERNELS_ACROSS; column++) {
        SET_TEXT(text, "%s %s", across[column].kernel, across[column].unit);
        if (is_shown(column, first->on)) {
            append_cell(&headings, FIGURE_WIDTH, text, 0);
        }
    }
    write_cell_line(out, &headings);
}

static void write_line(FILE *out, const struct line *line, double usual_threads,
                       struct footnotes *footnotes) {
    char label[64];
    SET_TEXT(label, "%s", line->label);
    if (line->threads > 0 && line->threads != usual_threads) {
        APPEND(label, ", %s", count_text((uint64_t)line->threads, "thread").text);
    }
    if (footnotes->count > MAX_FOOTNOTES - KERNELS_ACROSS) {
        write_footnotes(out, footnotes);
    }
    struct cell_line cells;
    SET_TEXT(cells.text, "%-*s", LABEL_WIDTH, label);
    for (int column = 0; column < KERNELS_ACROSS; column++) {
        const struct table_cell *cell = &line->cell[column];
        if (is_shown(column, line->on)) {
            append_cell(&cells, FIGURE_WIDTH, cell->figure[0] != '\0' ? cell->figure : "-",
                        mark_cell(footnotes, cell));
        }
    }
    write_cell_line(out, &cells);
}

void write_levels(FILE *out) {
    static struct footnotes footnotes;
    for (int first = 0; first < line_count; first++) {
        if (lines[first].written) {
            continue;
        }
        write_heading(out, &lines[first]);
        for (int i = first; i < line_count; i++) {
            if (strcmp(lines[i].on, lines[first].on) == 0) {
                write_line(out, &lines[i], lines[first].threads, &footnotes);
                lines[i].written = true;
            }
        }
        write_footnotes(out, &footnotes);
    }
    free(lines);
    lines = NULL;
    line_count = 0;
}
