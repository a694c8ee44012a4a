#include "report/grid.h"

#include "base/numbers.h"

#include <string.h>

enum { GAP = 2, NARROW_GAP = 1 };
/* A list may be written a few lines at a time, and its header is repeated if a column grows. */
enum { LIST_COLUMN_WIDTH = sizeof "512 KiB" - 1 };

/* What one pass over the lines shows. */
struct block {
    int first_label; /* those before it are too wide for columns, and stand above their lines */
    int first, end;  /* the columns of figures */
    int gap;
    int most_dispensable; /* of the columns that it has */
};

static const struct grid_cell *cell_at(const struct grid *grid, int line, int column) {
    return &grid->cell[(size_t)line * grid->columns + column];
}

static const char *text_of(const struct grid_cell *cell) {
    return cell->label != NULL ? cell->label : cell->figure;
}

static void measure_columns(const struct grid *grid) {
    const bool is_list = grid->column[grid->columns - 1].header[1] == NULL;
    for (int c = 0; c < grid->columns; c++) {
        struct grid_column *column = &grid->column[c];
        for (int i = 0; i < HEADER_LINES; i++) {
            column->header[i] = column->header[i] != NULL ? column->header[i] : "";
        }
        int width = *column->header[1] != '\0' && is_list ? LIST_COLUMN_WIDTH : 0;
        for (int line = 0; line < grid->lines; line++) {
            const struct grid_cell *cell = cell_at(grid, line, c);
            width = MAX(width, (int)strlen(text_of(cell)));
            column->marks_width = MAX(column->marks_width, (int)strlen(cell->marks));
        }
        column->width = MAX(width + column->marks_width,
                            (int)MAX(strlen(column->header[0]), strlen(column->header[1])));
    }
}

static bool is_shown(const struct grid *grid, const struct block *block, int c) {
    return c < grid->labels ? c >= block->first_label
                            : c >= block->first && c < block->end &&
                                  grid->column[c].dispensable <= block->most_dispensable;
}

static int width_of(const struct grid *grid, struct block block) {
    int width = -block.gap;
    for (int c = 0; c < grid->columns; c++) {
        width += is_shown(grid, &block, c) ? block.gap + grid->column[c].width : 0;
    }
    return width;
}

/* A header's lines have negative numbers. */
static struct phrase line_text(const struct grid *grid, const struct block *block, int line) {
    struct phrase text = {""};
    int start = 0;
    for (int c = 0; c < grid->columns; c++) {
        const struct grid_column *column = &grid->column[c];
        const struct grid_cell header = {.label = column->header[MIN(line, -1) + HEADER_LINES]};
        const struct grid_cell *cell = line < 0 ? &header : cell_at(grid, line, c);
        if (!is_shown(grid, block, c)) {
            continue;
        }
        /* Figures end where the column's marks begin. */
        const int length = (int)strlen(text_of(cell));
        const int indent =
            c < grid->labels ? 0 : MAX(column->width - column->marks_width - length, 0);
        if (length > 0 || *cell->marks != '\0') {
            APPEND(text.text, "%*s%s%s", start + indent - (int)strlen(text.text), "", text_of(cell),
                   cell->marks);
        }
        start += column->width + block->gap;
    }
    return text;
}

static void write_block(FILE *out, const struct grid *grid, const struct block *block,
                        uint64_t *last_header) {
    const struct phrase top = line_text(grid, block, -2);
    const struct phrase bottom = line_text(grid, block, -1);
    const uint64_t header = hash_text(hash_text(FIRST_HASH, top.text), bottom.text);
    if (header != *last_header) {
        fputs(*last_header != 0 ? "\n" : "", out);
        fprintf(out, *top.text != '\0' ? "%s\n%s\n" : "%s%s\n", top.text, bottom.text);
        *last_header = header;
    }
    struct phrase above = {""};
    for (int line = 0; line < grid->lines; line++) {
        struct phrase labels = {""};
        for (int c = 0; c < block->first_label; c++) {
            JOIN(labels.text, ", ", "%s %s", grid->column[c].header[1],
                 text_of(cell_at(grid, line, c)));
        }
        if (strcmp(labels.text, above.text) != 0) {
            above = labels;
            APPEND(labels.text, ":");
            write_wrapped(out, "", 0, labels.text);
        }
        fprintf(out, "%s\n", line_text(grid, block, line).text);
    }
}

static bool fits(const struct grid *grid, struct block block) {
    return width_of(grid, block) <= SCREEN_COLUMNS;
}

/* Gives up the wide gaps first, and then one dispensable column after another. */
static struct block tightened(const struct grid *grid, struct block block) {
    for (int step = 2 * MOST_DISPENSABLE + 1; step >= 0; step--) {
        block.gap = step % 2 != 0 ? GAP : NARROW_GAP;
        block.most_dispensable = step / 2;
        if (fits(grid, block)) {
            return block;
        }
    }
    block.gap = GAP;
    return block;
}

/* The columns from `first` on that fit beside the labels, and at most so many. */
static struct block block_from(const struct grid *grid, struct block block, int first, int most) {
    block.first = first;
    block.end = MIN(first + most, grid->columns);
    while (block.end > first + 1 && !fits(grid, block)) {
        block.end--;
    }
    return block;
}

static void write_for_screen(FILE *out, const struct grid *grid, uint64_t *last_header) {
    struct block all = tightened(grid, (struct block){.first = grid->labels, .end = grid->columns});
    while (!fits(grid, all) &&
           width_of(grid, (struct block){all.first_label, .gap = GAP}) > SCREEN_COLUMNS / 2) {
        all.first_label++;
        all = tightened(grid, all);
    }
    /* What is still too wide is cut into blocks of about the same number of columns. */
    while (!is_shown(grid, &all, all.end - 1)) {
        all.end--;
    }
    const int figures = all.end - all.first;
    const int blocks =
        (int)divide_up(figures, block_from(grid, all, all.first, figures).end - all.first);
    for (struct block block = {.end = all.first}; block.end < all.end;) {
        block = block_from(grid, all, block.end, (int)divide_up(figures, blocks));
        write_block(out, grid, &block, last_header);
    }
}

static void write_markdown(struct page page, const struct grid *grid) {
    fputc('\n', page.out);
    for (const struct grid_column *c = grid->column; c < grid->column + grid->columns; c++) {
        struct phrase header;
        SET_TEXT(header.text, "%s", c->header[0]);
        JOIN(header.text, *c->header[1] != '\0' ? " " : "", "%s", c->header[1]);
        fputs("| ", page.out);
        write_text(page, header.text);
        fputc(' ', page.out);
    }
    fputs("|\n", page.out);
    for (int c = 0; c < grid->columns; c++) {
        fputs(c < grid->labels ? "|---" : "|--:", page.out);
    }
    for (int line = 0; line < grid->lines; line++) {
        fputs("|\n", page.out);
        for (int c = 0; c < grid->columns; c++) {
            const struct grid_cell *cell = cell_at(grid, line, c);
            fputs("| ", page.out);
            write_text(page, text_of(cell));
            write_text(page, cell->marks);
            fputc(' ', page.out);
        }
    }
    fputs("|\n", page.out);
}

void write_grid(struct page page, const struct grid *grid, uint64_t *last_header) {
    measure_columns(grid);
    if (page.markdown) {
        write_markdown(page, grid);
    } else {
        write_for_screen(page.out, grid, last_header);
    }
}
