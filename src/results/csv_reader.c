#include "results/csv_reader.h"

#include "base/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_NAMES_IN_HEADER = 8 };

static const char byte_order_mark[] = "\xEF\xBB\xBF";

bool csv_open(struct csv_reader *csv, const char *path, size_t most_bytes, heading_test *is_heading,
              struct error *error) {
    *csv = (struct csv_reader){.is_heading = is_heading, .next_line = 1};
    FILE *file = fopen(path, "re");
    csv->rest = csv->text = file != NULL ? calloc(most_bytes + 2, 1) : NULL;
    const size_t bytes = csv->text != NULL ? fread(csv->text, 1, most_bytes + 1, file) : 0;
    const int cause = csv->text == NULL || ferror(file) ? errno : 0;
    if (file != NULL) {
        (void)fclose(file);
    }
    if (csv->text == NULL || cause != 0) {
        return INVALID(error, "%s", strerror(cause));
    }
    if (bytes > most_bytes) {
        return INVALID(error, "it is over the limit of %s", byte_text(most_bytes).text);
    }
    if (csv->text[0] == '{') {
        return INVALID(error,
                       "it is JSON, and this needs a CSV; record one with --output FILE.csv");
    }
    return strlen(csv->text) == bytes ||
           INVALID(error, "it is not UTF-8 text; save it as CSV in UTF-8");
}

void csv_close(struct csv_reader *csv) {
    free(csv->text);
}

/* The separator of the next line if it is a header, else 0. A title or a label may well hold one
 * column's name, so a header needs several. */
static char header_separator(const struct csv_reader *csv) {
    static const char separators[] = ",;\t|";
    char separator = 0;
    int names = 0;
    for (const char *cell = csv->rest;; cell++) {
        cell += strspn(cell, " \"");
        size_t length = strcspn(cell, "\",;\t|\r\n");
        while (length > 0 && cell[length - 1] == ' ') {
            length--;
        }
        const bool is_name = csv->is_heading(cell, length);
        names += is_name;
        cell += strcspn(cell, ",;\t|\r\n");
        if (*cell == '\0' || strchr(separators, *cell) == NULL) {
            return names >= FEWEST_NAMES_IN_HEADER ? separator : '\0';
        }
        if (is_name && separator == 0) {
            separator = *cell;
        }
    }
}

static size_t line_end_length(const char *text) {
    return text[0] == '\r' && text[1] == '\n' ? 2 : text[0] == '\r' || text[0] == '\n';
}

/* Unquotes and trims the next cell in place, and returns the character that ended it. */
static bool cut_cell(struct csv_reader *csv, char **cell, char *ending, struct error *error) {
    char *from = csv->rest + strspn(csv->rest, " ");
    char *to = *cell = from;
    bool quoted = *from == '"';
    for (from += quoted;
         quoted || (*from != '\0' && *from != csv->separator && line_end_length(from) == 0);
         from++) {
        if (*from == '\0') {
            return INVALID(error, "line %d: a quote is never closed; the file may be cut off",
                           csv->line);
        }
        csv->next_line += *from == '\n';
        if (quoted && *from == '"' && *++from != '"') {
            quoted = false;
            from--;
        } else {
            *to++ = *from;
        }
    }
    *ending = *from;
    csv->rest = from + (*from == csv->separator ? 1 : line_end_length(from));
    while (to > *cell && isspace((unsigned char)to[-1])) {
        to--;
    }
    *to = '\0';
    *cell += strspn(*cell, " ");
    return true;
}

/* After a file with no last line end, cat leaves the next header at the end of a row. The row then
 * moves up by the byte that ended the line before it, which makes room for its own line end. */
static void split_off_header(struct csv_reader *csv) {
    char *header = memmem(csv->rest, strcspn(csv->rest, "\r\n"), "format_version,timestamp", 24);
    int quotes = 0;
    for (const char *letter = csv->rest; header != NULL && letter < header; letter++) {
        quotes += *letter == '"';
    }
    if (header != NULL && csv->separator != 0 && isdigit((unsigned char)*csv->rest) &&
        quotes % 2 == 0) {
        memmove(csv->rest - 1, csv->rest, header - csv->rest);
        csv->rest--;
        header[-1] = '\n';
    }
}

bool csv_next(struct csv_reader *csv, struct record *record, bool *is_header, struct error *error) {
    record->count = record->filled = 0;
    while (*csv->rest != '\0') {
        csv->line = csv->next_line++;
        if (strncmp(csv->rest, byte_order_mark, strlen(byte_order_mark)) == 0) {
            csv->rest += strlen(byte_order_mark);
        }
        split_off_header(csv);
        const char separator = header_separator(csv);
        *is_header = separator != 0;
        if (*is_header) {
            csv->separator = separator;
        }
        if (csv->separator == 0) {
            csv->rest += strcspn(csv->rest, "\r\n");
            csv->rest += line_end_length(csv->rest);
            continue;
        }
        for (char ending = csv->separator; ending == csv->separator;) {
            char *cell = NULL;
            if (!cut_cell(csv, &cell, &ending, error)) {
                return false;
            }
            if (record->count < MOST_CELLS_IN_RECORD) {
                record->cell[record->count++] = cell;
                record->filled += *cell != '\0';
            }
        }
        break;
    }
    return true;
}

static size_t group_mark_length(const char *text, char decimal) {
    static const char *const marks[] = {",",           ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF",
                                        "\xE2\x80\x99"};
    for (int i = 0; i < COUNT_OF(marks); i++) {
        const size_t length = strlen(marks[i]);
        if (*text != decimal && strncmp(text, marks[i], length) == 0 &&
            strspn(text + length, "0123456789") == 3) {
            return length;
        }
    }
    return 0;
}

bool csv_number(const char *text, char decimal, double *number) {
    char plain[64] = "";
    for (bool whole_part = true; *text != '\0'; text++) {
        text += whole_part ? group_mark_length(text, decimal) : 0;
        if (*text != decimal && strchr("0123456789eE+-", *text) == NULL) {
            return false;
        }
        whole_part &= *text != decimal;
        APPEND(plain, "%c", *text == decimal ? '.' : *text);
    }
    char *end = NULL;
    *number = strtod(plain, &end);
    return end != plain && *end == '\0' && isfinite(*number);
}
