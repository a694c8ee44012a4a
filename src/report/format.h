/* A way of writing results. Its functions write to a buffer that reaches its destination whole. */
#pragma once

#include "judge/verdict.h"
#include "plan/output_options.h"
#include "results/results.h"
#include "results/text.h"

#include <stdio.h>

/* One output in one format. */
struct writer {
    FILE *out;
    const struct run_facts *facts;
    const struct output_options *options;
    void *state; /* the format's; all zero at first */
};

struct ending {
    const struct verdict *verdict;
    int status;              /* the verdict's, or 1 after a write error */
    const char *write_error; /* NULL unless some output could not be written */
};

struct format {
    size_t state_bytes;
    /* All three are optional, and false if there is no memory. `rows` are those of one case or
     * window, rank by rank; or those of all parts. */
    bool (*begin)(const struct writer *writer);
    bool (*write_rows)(const struct writer *writer, const struct rows *rows);
    bool (*end)(const struct writer *writer, const struct ending *ending);
    bool needs_end; /* unreadable without it, so a file always has one; `end` may be repeated */
};

extern const struct format table_format, markdown_format;
extern const struct format csv_format, json_format, prometheus_format;

/* For appending. Takes on the columns of a CSV file that starts with this text, if it can. */
bool csv_continue(const struct writer *writer, const char *start);
/* A key of the row for which those columns have no room, or NULL. */
const struct column *csv_key_without_room(const struct writer *writer, const struct row *row);
