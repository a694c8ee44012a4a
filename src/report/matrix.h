/* Results over two lists of places, shown as matrices. Kernels nest inside places, so the cells are
 * held until their set of options is done. */
#ifndef POLYSTREAM_MATRIX_H
#define POLYSTREAM_MATRIX_H

#include "report/format.h"

bool belongs_in_matrix(const struct row *row);
/* `rows` are one case's. False if there is no memory. */
bool matrix_add(const struct row *rows, int count);
/* Should the held cells be written before this row is dealt with? */
bool matrices_are_complete(const struct row *next);
void write_matrices(FILE *out);

#endif
