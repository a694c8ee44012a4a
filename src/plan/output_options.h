/* Where the command line sends a run's results, and in what form. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum format_id { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS, FORMAT_MARKDOWN };
enum { MAX_OUTPUTS = 16 };

/* How the table arranges the rows. The plain view follows the lists that the run has; a preset may
 * name another. */
enum view { VIEW_PLAIN, VIEW_LEVELS, VIEW_HEALTH, VIEW_SURVEY };

struct output_options {
    struct output {
        const char *path; /* NULL for standard output */
        int64_t format;
    } at[MAX_OUTPUTS];
    int count;
    int64_t format;             /* as typed, or AUTO */
    bool append, resume, force; /* the second implies the first */
    bool verbose;
    enum view view;
};
