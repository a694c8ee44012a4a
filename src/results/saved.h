/* From saved files back to rows. No other code takes a fact from text. */
#pragma once

#include "results/columns.h"

/* Hands `take` each row of a CSV file of any release, which a spreadsheet may have saved. `take`
 * returns false if it is out of memory. */
bool read_saved_rows(const char *path, size_t most_bytes, bool (*take)(const struct row *, void *),
                     void *context, struct error *error);

/* parse_cell.c. For text in just the form that we write. False if the column has no such value. */
bool parse_cell(struct row *row, const struct column *column, const char *text);
/* upgrade.c. Gives a row what the columns that its file lacks would have held. */
void upgrade_row(struct row *row, const bool has_column[MOST_COLUMNS]);
