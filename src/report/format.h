/* A way of writing rows. Each function is optional, and writes to a buffer that reaches its
 * destination whole. */
#ifndef POLYSTREAM_FORMAT_H
#define POLYSTREAM_FORMAT_H

#include "results/row.h"

#include <stdio.h>

struct run_facts {
    const struct machine *machine;
    const char *label;
    int ranks;
    int argc;
    char **argv;
};

struct format {
    void (*begin)(FILE *out, const struct run_facts *facts);
    /* False if there is no memory to hold the row until it can be written. */
    bool (*row)(FILE *out, const struct row *row, const double *samples);
    bool (*end_case)(FILE *out);
    void (*end)(FILE *out, int status);
    bool needs_end; /* unreadable without it, so a file always has one; `end` may be repeated */
};

extern const struct format table_format, fleet_format, csv_format, json_format, prometheus_format;

#endif
