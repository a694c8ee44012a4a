/* RFC 4180, with LF line ends. */
#include "report/format.h"

#include <stdlib.h>
#include <string.h>

/* Columns are added only at the end, so a file of an older release has the first so many. */
static int width = MOST_COLUMNS;

static bool is_written(const struct column *column) {
    return column->name != NULL && column - columns() < width;
}

static void write_header(FILE *out, const struct run_facts *facts) {
    (void)facts;
    for (const struct column *column = columns(); is_written(column); column++) {
        fprintf(out, "%s%c", column->name, is_written(column + 1) ? ',' : '\n');
    }
}

static bool continue_file(const char *header) {
    FOR_EACH_COLUMN(column) {
        const size_t length = strlen(column->name);
        if (strncmp(header, column->name, length) != 0 || strchr(",\n", header[length]) == NULL) {
            return false;
        }
        header += length;
        if (*header++ != ',') {
            width = (int)(column - columns()) + 1;
            return column[1].name == NULL || column[1].older != NULL;
        }
    }
    return false;
}

/* Without the column, the row would pass for one of another case. */
static const struct column *key_without_room(const struct row *row) {
    FOR_EACH_COLUMN(column) {
        struct cell room;
        if (!is_written(column) && (column->uses & KEY) != 0 &&
            strcmp(column->older, MATCHES_ANY) != 0 &&
            strcmp(older_text(row, column), cell_text(row, column, &room)) != 0) {
            return column;
        }
    }
    return NULL;
}

static void write_cell(FILE *out, const char *text, bool is_text) {
    /* A spreadsheet set to semicolons or tabs must not split a cell either. */
    const bool quoted = strpbrk(text, ",\"\r\n;\t") != NULL;
    if (quoted) {
        fputc('"', out);
    }
    /* An apostrophe keeps a spreadsheet from running the text as a formula. */
    if (is_text && *text != '\0' && strchr("=+-@'\t\r", *text) != NULL) {
        fputc('\'', out);
    }
    for (; *text != '\0'; text++) {
        if (*text == '"') {
            fputc('"', out);
        }
        fputc(*text, out);
    }
    if (quoted) {
        fputc('"', out);
    }
}

/* A case's rows go out in one write, so that a kill leaves no case half done. */
static struct {
    FILE *stream;
    char *text;
    size_t bytes;
} held;

static bool hold_row(FILE *unused, const struct row *row, const double *samples) {
    (void)unused;
    (void)samples;
    FILE *out = held.stream =
        held.stream != NULL ? held.stream : open_memstream(&held.text, &held.bytes);
    if (out == NULL) {
        return false;
    }
    for (const struct column *column = columns(); is_written(column); column++) {
        struct cell room;
        write_cell(out, cell_text(row, column, &room), column->stored == AS_TEXT);
        fputc(is_written(column + 1) ? ',' : '\n', out);
    }
    return true;
}

static bool end_case(FILE *out) {
    if (held.stream == NULL) {
        return true;
    }
    const bool ok = fclose(held.stream) == 0 && fwrite(held.text, 1, held.bytes, out) == held.bytes;
    held.stream = NULL;
    free(held.text);
    return ok;
}

const struct format csv_format = {.begin = write_header,
                                  .row = hold_row,
                                  .end_case = end_case,
                                  .continue_file = continue_file,
                                  .key_without_room = key_without_room};
