#include "results/saved.h"

#include "results/csv_reader.h"
#include "results/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct csv_reader csv;
    struct record record;
    bool has_column[MOST_COLUMNS];
    int position[MOST_COLUMNS];
    int cells_needed, header_cells;
};

static bool is_needed(const struct column *column) {
    return ((column->uses & KEY) != 0 && column->older == NULL) ||
           IS_COLUMN(column, format_version) || IS_COLUMN(column, gbps) ||
           IS_COLUMN(column, link_gbps) || IS_COLUMN(column, status);
}

/* Nothing depends on the others, so there a cell that a spreadsheet has spoilt is passed over. */
static bool must_be_sound(const struct column *column) {
    return column->stored != AS_NODES && column->stored != AS_CACHES;
}

/* People retype a heading with capitals, spaces or hyphens. */
static const struct column *column_named(const char *heading, size_t length) {
    char name[32] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof name; i++) {
        name[i] =
            (char)(strchr(" -", heading[i]) != NULL ? '_' : tolower((unsigned char)heading[i]));
    }
    FOR_EACH_COLUMN(column) {
        if (name[0] == column->name[0] && strcmp(name, column->name) == 0) {
            return column;
        }
    }
    return NULL;
}

static bool is_heading(const char *text, size_t length) {
    return isalpha((unsigned char)*text) && column_named(text, length) != NULL;
}

static bool read_header(struct reader *reader, struct error *error) {
    memset(reader->has_column, 0, sizeof reader->has_column);
    reader->cells_needed = 0;
    reader->header_cells = reader->record.count;
    for (int cell = 0; cell < reader->record.count; cell++) {
        const char *heading = reader->record.cell[cell];
        const struct column *column = column_named(heading, strlen(heading));
        if (column == NULL) {
            continue;
        }
        if (reader->has_column[column - columns()]) {
            return INVALID(error, "the header on line %d has the column %s twice", reader->csv.line,
                           column->name);
        }
        reader->has_column[column - columns()] = true;
        reader->position[column - columns()] = cell;
        reader->cells_needed = is_needed(column) ? cell + 1 : reader->cells_needed;
    }
    FOR_EACH_COLUMN(column) {
        if (is_needed(column) && !reader->has_column[column - columns()]) {
            return INVALID(error, "the header on line %d lacks the column %s", reader->csv.line,
                           column->name);
        }
    }
    return true;
}

/* NULL if the file lacks the column. Spreadsheets drop empty cells at the end of a row. */
static char *cell_of(const struct reader *reader, const struct column *column) {
    const int position = reader->position[column - columns()];
    return !reader->has_column[column - columns()] ? NULL
           : position < reader->record.count       ? reader->record.cell[position]
                                                   : "";
}

/* 1,234 alone could be either; `seconds` is a fraction, so it shows which mark the row uses. */
static char decimal_mark(const struct reader *reader) {
    const char *seconds = cell_of(reader, column_named("seconds", strlen("seconds")));
    const char *mark = seconds != NULL ? strpbrk(seconds, ",.") : NULL;
    return mark != NULL ? *mark : reader->csv.separator == ';' ? ',' : '.';
}

/* A spreadsheet shows 1073741824 as 1.07374E+09, and saves what it shows. */
static bool has_lost_digits(const char *number) {
    const char *exponent = strpbrk(number, "eE");
    const char *last = exponent != NULL ? exponent - 1 : number;
    while (last > number && *last == '0') {
        last--;
    }
    const long decimals = last - number - 1;
    return exponent != NULL && decimals > 1 && decimals < strtol(exponent + 1, NULL, 10);
}

/* Back to the one form in which rows have a setting. A spreadsheet may keep 10% as 0.1, and
 * 150% as 1.5, which is too few bytes for any array. */
static bool read_setting(struct row *row, const struct column *column, char *cell, char decimal) {
    const bool percent = strchr(cell, '%') != NULL;
    char digits[64];
    SET_TEXT(digits, "%.*s", (int)strcspn(cell, "%"), cell);
    if (percent && digits[strlen(digits) - 1] == ' ') {
        digits[strlen(digits) - 1] = '\0';
    }
    double number = 0;
    if (has_lost_digits(digits) ||
        (!csv_number(digits, decimal, &number) && !csv_number(digits, '.', &number))) {
        return false;
    }
    const bool share =
        percent || (IS_COLUMN(column, asked[AXIS_SIZE]) && number > 0 && number < sizeof(float));
    SET_TEXT(digits, share ? "%g%%" : "%.0f", share && !percent ? 100 * number : number);
    return (share || number == floor(number)) && parse_cell(row, column, digits);
}

static bool read_cell(struct row *row, const struct column *column, char *cell, char decimal) {
    if (column->type == MEASURE) {
        /* A spreadsheet may show a percentage with its sign. */
        if (strstr(column->name, "percent") != NULL) {
            cell[strcspn(cell, "% ")] = '\0';
        }
        double *field = (double *)((char *)row + column->offset);
        return csv_number(cell, decimal, field) ||
               (!is_needed(column) && csv_number(cell, '.', field));
    }
    if (column->type == SETTING && (isdigit((unsigned char)*cell) || column->stored == AS_NUMBER)) {
        return isdigit((unsigned char)*cell) && read_setting(row, column, cell, decimal);
    }
    for (char *letter = cell; *letter != '\0' && column->type != FREE_TEXT; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    /* The cache levels are our only words with a capital. */
    if (column->type == SETTING && cell[0] == 'l' && isdigit((unsigned char)cell[1])) {
        cell[0] = 'L';
    }
    /* Spreadsheets turn yes and no into truth values. */
    const char *text = strcmp(cell, "true") == 0 ? "yes" : strcmp(cell, "false") == 0 ? "no" : cell;
    return parse_cell(row, column, column->type == FREE_TEXT ? cell + (*cell == '\'') : text);
}

static bool check_rates(const struct row *row, int line, struct error *error) {
    if (!(judged_gbps(row) > 0)) {
        return INVALID(error, "line %d has no rate in gbps", line);
    }
    /* Users may edit a rate, but not by as much as a lost decimal mark does. */
    const double ratio = row->gbps / (row->bytes / row->seconds / 1e9);
    return !(row->seconds > 0 &&
             (ratio > 500 || ratio < 1.0 / 500 || row->link_gbps > 500 * row->gbps)) ||
           INVALID(error,
                   "line %d: its rate is nowhere near bytes / seconds; a spreadsheet may have "
                   "misread the decimal mark",
                   line);
}

static bool check_length(const struct reader *reader, struct error *error) {
    const struct record *record = &reader->record;
    for (int cell = reader->header_cells; cell < record->count; cell++) {
        if (*record->cell[cell] != '\0') {
            return INVALID(error,
                           "line %d has %d cells and its header has %d; two rows may have run "
                           "together",
                           reader->csv.line, record->count, reader->header_cells);
        }
    }
    return record->count >= reader->cells_needed ||
           INVALID(error, "line %d has only %d cells; the file may be cut off", reader->csv.line,
                   record->count);
}

static bool refuse_cell(int line, const struct column *column, const char *cell, char decimal,
                        struct error *error) {
    struct phrase expected;
    if (column->type == MEASURE) {
        SET_TEXT(expected.text, "a plain number with '%c' as its decimal mark", decimal);
    } else {
        SET_TEXT(expected.text, "%s",
                 column->type == SETTING       ? "a whole, unrounded number"
                 : column->stored == AS_CHOICE ? column->meaning
                                               : "a value that polystream writes there");
    }
    return INVALID(error, "line %d: %s '%.40s' is not %s", line, column->name, cell, expected.text);
}

/* The `notes` column starts with the flags, which a row has among its findings. */
static void drop_flags(struct row *row) {
    const struct cell flags = flags_text(row);
    const char *rest = row->notes + strlen(flags.text);
    if (strncmp(row->notes, flags.text, strlen(flags.text)) == 0) {
        rest += strspn(rest, "; ");
        memmove(row->notes, rest, strlen(rest) + 1);
    }
}

static bool read_row(const struct reader *reader, struct row *row, struct error *error) {
    const int line = reader->csv.line;
    const char decimal = decimal_mark(reader);
    row_clear(row);
    FOR_EACH_COLUMN(column) {
        char *cell = cell_of(reader, column);
        if (cell != NULL && (*cell != '\0' || column->stored == AS_CHOICE) &&
            !read_cell(row, column, cell, decimal) && must_be_sound(column)) {
            return refuse_cell(line, column, cell, decimal, error);
        }
        /* The version comes first: it is the reason if a later format has other values. */
        if (IS_COLUMN(column, format_version) &&
            !(row->format_version >= 1 && row->format_version <= FORMAT_VERSION)) {
            return INVALID(error,
                           "line %d has format_version %g, and this polystream reads up to %d",
                           line, row->format_version, FORMAT_VERSION);
        }
    }
    upgrade_row(row, reader->has_column);
    drop_flags(row);
    return !is_measured(row) ||
           ((kernel_of(row) != NULL || INVALID(error, "line %d has no kernel", line)) &&
            check_rates(row, line, error));
}

static bool read_rows(struct reader *reader, bool (*take)(const struct row *, void *),
                      void *context, struct error *error) {
    bool is_header = false;
    while (csv_next(&reader->csv, &reader->record, &is_header, error)) {
        if (reader->record.count == 0) {
            return reader->csv.separator != 0 ||
                   INVALID(error, "no line is a header of result columns; this needs a CSV that "
                                  "polystream wrote");
        }
        /* Empty rows, titles and footers have next to no cells. */
        if (!is_header && reader->record.filled < 3 &&
            !isdigit((unsigned char)reader->record.cell[0][0])) {
            continue;
        }
        struct row row;
        if (is_header ? !read_header(reader, error)
                      : !check_length(reader, error) || !read_row(reader, &row, error) ||
                            !(take(&row, context) || OUT_OF_MEMORY(error))) {
            return false;
        }
    }
    return false;
}

bool read_saved_rows(const char *path, size_t most_bytes, bool (*take)(const struct row *, void *),
                     void *context, struct error *error) {
    struct reader reader = {.cells_needed = 0};
    const bool ok = csv_open(&reader.csv, path, most_bytes, is_heading, error) &&
                    read_rows(&reader, take, context, error);
    csv_close(&reader.csv);
    return ok;
}
