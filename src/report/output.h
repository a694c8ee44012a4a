/* Where a run's results go: the chosen format to a file or standard output, the table beside a
 * file, and progress and complaints to standard error. Used on rank 0 only. */
#pragma once

#include "report/format.h"

enum format_id { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON, FORMAT_PROMETHEUS };
extern const char *const format_names[];

struct output_options {
    int64_t format; /* AUTO until settled */
    const char *path;
    bool append, force;
};

/* Takes the format from the file's extension if none was given, and checks the combination. */
bool settle_format(struct output_options *options, struct error *error);

bool output_open(const struct output_options *options, const struct run_facts *facts,
                 struct error *error);
void show_progress(const struct bench_case *bench, int number, int total);
/* Both are false if the results could not be written, which ends the run. */
bool output_row(const struct row *row, const double *samples);
bool output_end_case(void);
/* Says the verdict, completes the files and returns the verdict's status, or 1 if something could
 * not be written. May be called from another thread while the run goes on; nothing is written
 * afterwards. */
int output_close(const struct verdict *verdict);

/* --list and --dry-run. */
void list_machine(const struct machine *machine);
void list_case(const struct bench_case *bench, int number, int total);

/* "polystream: ..." on standard error. */
void say(const char *text);
