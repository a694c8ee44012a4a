/* RFC 4180, with LF line ends. */
#include "report/format.h"

#include <string.h>

static void write_header(FILE *out, const struct run_facts *facts) {
    (void)facts;
    for (int i = 0; i < column_count; i++) {
        fprintf(out, "%s%c", columns[i].name, i + 1 < column_count ? ',' : '\n');
    }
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

static bool write_row(FILE *out, const struct row *row, const double *samples) {
    (void)samples;
    for (int i = 0; i < column_count; i++) {
        struct phrase room;
        write_cell(out, cell_text(row, &columns[i], &room), columns[i].text_bytes > 0);
        fputc(i + 1 < column_count ? ',' : '\n', out);
    }
    return true;
}

const struct format csv_format = {.begin = write_header, .row = write_row};
