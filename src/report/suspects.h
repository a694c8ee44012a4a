/* The hosts and GPUs that a many-rank run names at its end. Functions that return false have run
 * out of memory. */
#ifndef POLYSTREAM_SUSPECTS_H
#define POLYSTREAM_SUSPECTS_H

#include "base/statistics.h"
#include "report/format.h"

/* Jobs that should run alike. */
struct lineup {
    bool less_is_better;
    struct series figures;
    struct suspect *members; /* by the same index */
};

bool lineup_add(struct lineup *lineup, const struct row *row);
void lineup_free(struct lineup *lineup);

/* Accuses the members that are well below the others. */
bool accuse_laggards(const struct lineup *lineup);
/* For a row that failed or is under its floor. */
bool accuse_row(const struct row *row);
/* Names the gravest few, and forgets them all. */
void write_suspects(FILE *out);

#endif
