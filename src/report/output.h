/* Where a run's results go: each output in its format, the table beside
 * files, and progress and complaints to standard error. Used on rank 0 only. */
#pragma once

#include "plan/output_options.h"
#include "report/format.h"

bool output_open(const struct output_options *options, const struct run_facts *facts,
                 struct error *error);
/* For a run that was refused: replaces the metrics, which would go on showing the last run's
 * health. */
void output_refusal(const struct output_options *options, int status);
bool output_has_file(void);
void show_progress(const struct bench_case *bench, int number, int total, double elapsed);
/* Both are false if the results could not be written, which ends the run. */
bool output_row(const struct row *row, const double *samples);
bool output_end_case(void);
/* Rows to write at the close, unless a later call replaces them: what a signal must not lose. */
void output_hold(const struct rows *rows);
/* Says the verdict, completes the files and returns the verdict's status, or 1 if something could
 * not be written. May be called from another thread while the run goes on; nothing is written
 * afterwards. */
int output_close(const struct verdict *verdict);

/* --list and --dry-run. */
void list_machine(const struct machine *machine);
void list_case(const struct bench_case *bench, int number);

/* "polystream: ..." on standard error. */
void say(const char *text);
