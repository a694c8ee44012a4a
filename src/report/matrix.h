/* Results over two lists of places. Kernels nest inside places, so the entries are held until their
 * set of options is done. */
#pragma once

#include "report/layout.h"

/* `rows` are one case's. */
bool belongs_in_matrix(const struct row *rows, int count);
/* False if there is no memory. */
bool matrix_add(const struct row *rows, int count);
/* A job under `each-rank`. Where machines have the same pair of ranks, the worst is shown. */
bool matrix_add_pair(const struct row *row);
/* Should the held entries be written before this row is dealt with? */
bool matrices_are_complete(const struct row *next);
void write_matrices(FILE *out);
