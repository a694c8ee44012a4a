/* RFC 4180, with LF line ends. */
#include "report/format.h"

#include <string.h>

struct csv {
    /* Columns are added only at the end, so a file of an older release lacks all from this one on.
     * NULL if it has them all. */
    const struct column *first_lacking;
};

static bool is_written(const struct writer *writer, const struct column *column) {
    return column->name != NULL && column != ((const struct csv *)writer->state)->first_lacking;
}

static bool write_header(const struct writer *writer) {
    FOR_EACH_COLUMN(column) {
        fprintf(writer->out, "%s%c", column->name, column[1].name != NULL ? ',' : '\n');
    }
    return true;
}

bool csv_continue(const struct writer *writer, const char *start) {
    FOR_EACH_COLUMN(column) {
        const size_t length = strlen(column->name);
        if (strncmp(start, column->name, length) != 0 || strchr(",\n", start[length]) == NULL) {
            return false;
        }
        start += length;
        if (*start++ != ',') {
            ((struct csv *)writer->state)->first_lacking =
                column[1].name != NULL ? column + 1 : NULL;
            return column[1].name == NULL || column[1].older != NULL;
        }
    }
    return false;
}

/* Without the column, the row would pass for one of another case. */
const struct column *csv_key_without_room(const struct writer *writer, const struct row *row) {
    const struct column *column = ((const struct csv *)writer->state)->first_lacking;
    for (; column != NULL && column->name != NULL; column++) {
        struct cell room;
        if ((column->uses & KEY) != 0 && strcmp(column->older, MATCHES_ANY) != 0 &&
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

static bool write_rows(const struct writer *writer, const struct rows *rows) {
    FOR_EACH_ROW(row, rows) {
        for (const struct column *column = columns();
             is_written(writer, column) && !row->context.in_file; column++) {
            struct cell room;
            write_cell(writer->out, cell_text(row, column, &room), column->stored != AS_NUMBER);
            fputc(is_written(writer, column + 1) ? ',' : '\n', writer->out);
        }
    }
    return true;
}

const struct format csv_format = {sizeof(struct csv), write_header, write_rows, .end = NULL};
