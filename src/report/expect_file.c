#include "report/expect_file.h"

#include "report/sheet.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct sheet sheet;
    struct record record;
    int position[MOST_CELLS_IN_RECORD]; /* by column; -1 if the file lacks it */
    int cells_needed;
};

#define IS(column, field) ((column)->offset == offsetof(struct row, field))

static bool is_needed(const struct column *column) {
    return column->role == KEY || IS(column, format_version) || IS(column, gbps) ||
           IS(column, link_gbps) || IS(column, status);
}

static bool is_read(const struct column *column) {
    return is_needed(column) || IS(column, bytes) || IS(column, seconds) || IS(column, notes);
}

static bool is_column(const char *name, size_t length) {
    for (const struct column *column = columns; column < columns + column_count; column++) {
        if (strncasecmp(name, column->name, length) == 0 && column->name[length] == '\0') {
            return true;
        }
    }
    return false;
}

static bool read_header(struct reader *reader, struct error *error) {
    reader->cells_needed = 0;
    for (int i = 0; i < column_count; i++) {
        int *position = &reader->position[i];
        *position = -1;
        for (int cell = 0; cell < reader->record.count; cell++) {
            if (strcasecmp(reader->record.cell[cell], columns[i].name) != 0) {
                continue;
            }
            if (*position >= 0 && is_read(&columns[i])) {
                return INVALID(error, "the header on line %d has the column %s twice",
                               reader->sheet.line, columns[i].name);
            }
            *position = cell;
        }
        if (is_needed(&columns[i]) && *position < 0) {
            return INVALID(error, "the header on line %d lacks the column %s", reader->sheet.line,
                           columns[i].name);
        }
        reader->cells_needed =
            MAX(reader->cells_needed, is_needed(&columns[i]) ? *position + 1 : 0);
    }
    return true;
}

static char *cell_of(const struct reader *reader, int column) {
    const int position = reader->position[column];
    return position >= 0 && position < reader->record.count ? reader->record.cell[position] : "";
}

/* 1,234 alone could be either; `seconds` is a fraction, so it shows which mark the row uses. */
static char decimal_mark(const struct reader *reader) {
    for (int i = 0; i < column_count; i++) {
        const char *mark = IS(&columns[i], seconds) ? strpbrk(cell_of(reader, i), ",.") : NULL;
        if (mark != NULL) {
            return *mark;
        }
    }
    return reader->sheet.separator == ';' ? ',' : '.';
}

/* Numbers in a text column (size, blocks) go back to the form in which rows have them. */
static bool read_text(const struct column *column, char *cell, char decimal, char *field) {
    double number = 0;
    if (!isdigit((unsigned char)*cell) || IS(column, notes)) {
        for (char *letter = cell; *letter != '\0'; letter++) {
            *letter = (char)tolower((unsigned char)*letter);
        }
        text_join(field, column->text_bytes, "", "%s", cell);
        return true;
    }
    char digits[64];
    SET_TEXT(digits, "%.*s", (int)strcspn(cell, "%"), cell);
    const bool percent = strchr(cell, '%') != NULL;
    if (percent && digits[strlen(digits) - 1] == ' ') {
        digits[strlen(digits) - 1] = '\0';
    }
    if (strpbrk(cell, "eE") != NULL ||
        (!sheet_number(digits, decimal, &number) && !sheet_number(digits, '.', &number))) {
        return false;
    }
    text_join(field, column->text_bytes, "", percent || number < 1 ? "%g%%" : "%.0f",
              percent || number >= 1 ? number : 100 * number);
    return true;
}

static bool read_row(const struct reader *reader, struct row *row, struct error *error) {
    const int line = reader->sheet.line;
    if (reader->record.count < reader->cells_needed) {
        return INVALID(error, "line %d has only %d cells; the file may be cut off", line,
                       reader->record.count);
    }
    const char decimal = decimal_mark(reader);
    row_clear(row);
    for (int i = 0; i < column_count; i++) {
        char *cell = cell_of(reader, i);
        void *field = (char *)row + columns[i].offset;
        if (is_read(&columns[i]) && *cell != '\0' &&
            !(columns[i].text_bytes > 0 ? read_text(&columns[i], cell, decimal, field)
                                        : sheet_number(cell, decimal, field))) {
            return INVALID(error,
                           "line %d: %s '%.40s' is not a plain, unrounded number with '%c' as its "
                           "decimal mark",
                           line, columns[i].name, cell, decimal);
        }
    }
    if (!(row->format_version <= FORMAT_VERSION)) {
        return INVALID(error, "line %d has format_version %g, and this polystream reads up to %d",
                       line, row->format_version, FORMAT_VERSION);
    }
    const bool measured = strcmp(row->status, "ok") == 0 || strcmp(row->status, "slow") == 0;
    if (!measured && strcmp(row->status, "skipped") != 0 && strcmp(row->status, "failed") != 0) {
        return INVALID(error, "line %d: status '%s' is not ok, slow, skipped or failed", line,
                       row->status);
    }
    set_verdict(row, measured ? ROW_OK : ROW_SKIPPED);
    if (measured && !(judged_gbps(row) > 0)) {
        return INVALID(error, "line %d has no rate in gbps", line);
    }
    /* Users may edit a rate, but not by as much as a lost decimal mark does. */
    const double ratio = row->gbps / (row->bytes / row->seconds / 1e9);
    if (measured && row->seconds > 0 &&
        (ratio > 500 || ratio < 1.0 / 500 || row->link_gbps > 500 * row->gbps)) {
        return INVALID(error,
                       "line %d: its rate is nowhere near bytes / seconds; a spreadsheet may have "
                       "misread the decimal mark",
                       line);
    }
    return true;
}

static bool read_rows(struct reader *reader, struct floors *floors, struct error *error) {
    for (;;) {
        bool is_header = false;
        struct row row;
        if (!sheet_next(&reader->sheet, &reader->record, &is_header, error)) {
            return false;
        }
        if (reader->record.count == 0) {
            break;
        }
        /* Empty rows, and titles between files that were joined, have next to no cells. */
        if (!is_header && reader->record.filled < 3 &&
            !isdigit((unsigned char)reader->record.cell[0][0])) {
            continue;
        }
        if (!(is_header ? read_header(reader, error) : read_row(reader, &row, error))) {
            return false;
        }
        /* The total of all ranks depends on how many there were. */
        if (!is_header && is_measured(&row) && strcmp(row.on, "all-ranks") != 0 &&
            !floors_expect(floors, &row)) {
            return OUT_OF_MEMORY(error);
        }
    }
    if (reader->sheet.separator == 0) {
        return INVALID(
            error, "no line is a header of result columns; expected a CSV that polystream wrote");
    }
    return floors->expected_count > 0 || INVALID(error, "it has no measured row");
}

bool read_expectations(const char *path, struct floors *floors, struct error *error) {
    struct reader reader = {.cells_needed = 0};
    const bool ok =
        sheet_open(&reader.sheet, path, is_column, error) && read_rows(&reader, floors, error);
    sheet_close(&reader.sheet);
    if (!ok) {
        return FAIL_WITH(error, error->cause, "--expect %.150s: %s", path, error->text);
    }
    floors_settle(floors);
    return true;
}
