/* All that a run shows or saves. Used on rank 0 only. */
#pragma once

#include "plan/plan.h"
#include "report/format.h"
#include "report/layout.h"

/* output.c sends the rows to each output in its format, and to the table beside files. */
bool output_open(const struct output_options *options, const struct run_facts *facts,
                 const struct plan *plan, struct error *error);
/* For a run that was refused: replaces the metrics, which would go on showing the last run's
 * health. */
void output_refusal(const struct output_options *options, const struct run_facts *facts,
                    int status);
bool output_has_file(void);
/* A case's rows go out together at its end, so that a kill leaves no case half done. Both are false
 * once no output takes the results any more, which ends the run. */
bool output_row(const struct row *row, const double *samples);
bool output_end_case(void);
/* Rows to write at the close, unless a later call replaces them: what a signal must not lose. */
void output_hold(const struct rows *rows);
/* Says the verdict, completes the files and returns the verdict's status, or 1 if something could
 * not be written. May be called from another thread while the run goes on; nothing is written
 * afterwards. */
int output_close(const struct verdict *verdict);

/* listing.c: --list and --dry-run. */
void list_machine(const struct machine *machine);
/* At the top of a survey. */
void list_briefly(struct page page, const struct machine *machine);
void list_case(const struct run_facts *facts, const struct bench_case *bench, int number);

/* progress.c writes to standard error. `elapsed` is 0 when the case starts, and later the seconds
 * for which it has been sampled. A `number` above `total` is a health check's second try. */
void show_progress(const struct run_facts *facts, const struct bench_case *bench, int number,
                   int total, double elapsed);
void clear_progress(void);
/* "polystream: ..." */
void say(const char *text);
