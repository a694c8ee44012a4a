/* Reads result rows from a CSV file, of this release or an older one. */
#include "results/csv_reader.h"
#include "results/results.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct reader {
    struct csv_reader csv;
    struct record record;
    int position[MOST_COLUMNS]; /* by column; -1 if the file lacks it */
    int cells_needed;
};

static bool is_needed(const struct column *column) {
    return ((column->uses & KEY) != 0 && column->older == NULL) ||
           IS_COLUMN(column, format_version) || IS_COLUMN(column, gbps) ||
           IS_COLUMN(column, link_gbps) || IS_COLUMN(column, status);
}

/* A cell of these that a spreadsheet has spoilt counts as unknown. */
static bool is_extra(const struct column *column) {
    return IS_COLUMN(column, rank) || IS_COLUMN(column, label) || IS_COLUMN(column, case_) ||
           IS_COLUMN(column, peak_gbps) || IS_COLUMN(column, spread_percent) ||
           IS_COLUMN(column, latency_ns);
}

static bool is_read(const struct column *column) {
    return is_needed(column) || is_extra(column) || (column->uses & KEY) != 0 ||
           IS_COLUMN(column, bytes) || IS_COLUMN(column, seconds) || IS_COLUMN(column, variant) ||
           IS_COLUMN(column, notes) || IS_COLUMN(column, findings);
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
    memset(reader->position, -1, sizeof reader->position);
    reader->cells_needed = 0;
    for (int cell = 0; cell < reader->record.count; cell++) {
        const char *heading = reader->record.cell[cell];
        const struct column *column = column_named(heading, strlen(heading));
        if (column == NULL || !is_read(column)) {
            continue;
        }
        if (reader->position[column - columns()] >= 0) {
            return INVALID(error, "the header on line %d has the column %s twice", reader->csv.line,
                           column->name);
        }
        reader->position[column - columns()] = cell;
        reader->cells_needed = is_needed(column) ? cell + 1 : reader->cells_needed;
    }
    FOR_EACH_COLUMN(column) {
        if (is_needed(column) && reader->position[column - columns()] < 0) {
            return INVALID(error, "the header on line %d lacks the column %s", reader->csv.line,
                           column->name);
        }
    }
    return true;
}

/* NULL if the file lacks the column. Spreadsheets drop empty cells at the end of a row. */
static char *cell_of(const struct reader *reader, const struct column *column) {
    const int position = reader->position[column - columns()];
    return position < 0                      ? NULL
           : position < reader->record.count ? reader->record.cell[position]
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
    return set_cell(row, column, digits);
}

static bool read_cell(struct row *row, const struct column *column, char *cell, char decimal) {
    if (column->type == MEASURE) {
        return csv_number(cell, decimal, (double *)((char *)row + column->offset));
    }
    if (column->type == SETTING && isdigit((unsigned char)*cell)) {
        return read_setting(row, column, cell, decimal);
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
    return set_cell(row, column, column->type == FREE_TEXT ? cell + (*cell == '\'') : text);
}

/* A file from before the `findings` column has them only in words. */
static finding_set findings_in_notes(const char *notes) {
    finding_set found = 0;
    for (int i = 0; i < FINDING_COUNT; i++) {
        char words[128];
        SET_TEXT(words, "%s",
                 findings[i].older_words != NULL ? findings[i].older_words
                 : findings[i].is_flag           ? findings[i].code
                                                 : "");
        for (char *rest = words; rest != NULL && *rest != '\0';) {
            found |= (finding_set)(strcasestr(notes, strsep(&rest, "|")) != NULL) << i;
        }
    }
    return found;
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

static bool read_row(const struct reader *reader, struct row *row, struct error *error) {
    const int line = reader->csv.line;
    if (reader->record.count < reader->cells_needed) {
        return INVALID(error, "line %d has only %d cells; the file may be cut off", line,
                       reader->record.count);
    }
    const char decimal = decimal_mark(reader);
    row_clear(row);
    FOR_EACH_COLUMN(column) {
        char *cell = cell_of(reader, column);
        if (cell == NULL && column->stored == AS_FINDINGS) {
            row->findings = findings_in_notes(row->notes);
            const bool shrunk =
                has_finding(row, FOUND(IN_CACHE)) && strcmp(row->asked[AXIS_SIZE], "auto") == 0;
            row->findings |= shrunk ? FOUND(SHRUNK) : 0;
        } else if (cell == NULL && column->older != NULL) {
            (void)set_cell(row, column, older_text(row, column));
        } else if (cell != NULL && (*cell != '\0' || column->stored == AS_CHOICE) &&
                   !read_cell(row, column, cell, decimal) && !is_extra(column)) {
            return column->stored == AS_CHOICE
                       ? INVALID(error, "line %d: %s '%.40s' is not %s", line, column->name, cell,
                                 column->meaning)
                       : INVALID(error,
                                 "line %d: %s '%.40s' is not a plain, unrounded number with '%c' "
                                 "as its decimal mark",
                                 line, column->name, cell, decimal);
        }
        /* The version comes first: it is the reason if a later format has other values. */
        if (IS_COLUMN(column, format_version) && !(row->format_version <= FORMAT_VERSION)) {
            return INVALID(error,
                           "line %d has format_version %g, and this polystream reads up to %d",
                           line, row->format_version, FORMAT_VERSION);
        }
    }
    return !is_measured(row) || check_rates(row, line, error);
}

static bool read_rows(struct reader *reader, bool (*take)(const struct row *, void *),
                      void *context, struct error *error) {
    bool is_header = false;
    while (csv_next(&reader->csv, &reader->record, &is_header, error)) {
        if (reader->record.count == 0) {
            return reader->csv.separator != 0 ||
                   INVALID(error, "no line is a header of result columns; expected a CSV that "
                                  "polystream wrote");
        }
        /* Empty rows, titles and footers have next to no cells. */
        if (!is_header && reader->record.filled < 3 &&
            !isdigit((unsigned char)reader->record.cell[0][0])) {
            continue;
        }
        struct row row;
        if (is_header ? !read_header(reader, error)
                      : !read_row(reader, &row, error) ||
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
