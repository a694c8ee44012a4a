/* A CSV file as a spreadsheet may have saved it. */
#ifndef POLYSTREAM_SHEET_H
#define POLYSTREAM_SHEET_H

#include "base/error.h"

enum { MOST_CELLS_IN_RECORD = 256 };

typedef bool column_test(const char *name, size_t length);

struct sheet {
    column_test *is_column;
    char *text, *rest;
    char separator; /* 0 until the header is found */
    int line, next_line;
};

struct record {
    char *cell[MOST_CELLS_IN_RECORD]; /* unquoted and trimmed */
    int count, filled;
};

bool sheet_open(struct sheet *sheet, const char *path, column_test *is_column, struct error *error);
void sheet_close(struct sheet *sheet);

/* The next record; its count is 0 at the end. A line of column names is a header, which sets
 * the separator; lines before the first are passed over. */
bool sheet_next(struct sheet *sheet, struct record *record, bool *is_header, struct error *error);

/* A number whose decimal mark is `decimal`, perhaps with its thousands grouped. */
bool sheet_number(const char *text, char decimal, double *number);

#endif
