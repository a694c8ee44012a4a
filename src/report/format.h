/* A way of writing rows. Each function is optional, and writes to a buffer that reaches its
 * destination whole. */
#pragma once

#include "judge/judge.h"

#include <stdio.h>

struct format {
    void (*begin)(FILE *out, const struct run_facts *facts);
    /* False if there is no memory to hold the row until it can be written. */
    bool (*row)(FILE *out, const struct row *row, const double *samples);
    bool (*end_case)(FILE *out);
    void (*end)(FILE *out, const struct verdict *verdict);
    /* For a format that can be appended to. The first takes on the columns of a file that starts
     * with this line, if it can; the second finds a key of the row for which they have no room. */
    bool (*continue_file)(const char *header);
    const struct column *(*key_without_room)(const struct row *row);
    bool needs_end; /* unreadable without it, so a file always has one; `end` may be repeated */
};

extern const struct format table_format, verbose_table_format, fleet_format;
extern const struct format csv_format, json_format, prometheus_format;
