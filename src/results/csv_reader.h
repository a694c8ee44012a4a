/* A CSV file as a spreadsheet may have saved it. */
#pragma once

#include "base/error.h"

enum { MOST_CELLS_IN_RECORD = 256 };

typedef bool heading_test(const char *name, size_t length);

struct csv_reader {
    heading_test *is_heading;
    char *text, *rest;
    char separator; /* 0 until the header is found */
    int line, next_line;
};

struct record {
    char *cell[MOST_CELLS_IN_RECORD]; /* unquoted and trimmed */
    int count, filled;
};

bool csv_open(struct csv_reader *csv, const char *path, size_t most_bytes, heading_test *is_heading,
              struct error *error);
void csv_close(struct csv_reader *csv);

/* The next record; its count is 0 at the end. A line of column names is a header, which sets
 * the separator; lines before the first are passed over. */
bool csv_next(struct csv_reader *csv, struct record *record, bool *is_header, struct error *error);

/* A number whose decimal mark is `decimal`, perhaps with its thousands grouped. */
bool csv_number(const char *text, char decimal, double *number);
