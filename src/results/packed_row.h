/* A row is mostly zeros. Without them, a large file's rows fit in memory beside the arrays. */
#pragma once

#include "results/row.h"

struct packed_row;

/* NULL if there is no memory. Release it with free. */
struct packed_row *pack_row(const struct row *row);
void unpack_row(const struct packed_row *packed, struct row *row);
