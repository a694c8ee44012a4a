/* From a case and its samples to its rows. None has a status yet: src/judge gives them that. */
#pragma once

#include "measure/measure.h"
#include "results/columns.h"

/* What all of a run's rows on one rank have in common. */
struct run_facts {
    const struct machine *machine;
    const char *label, *preset; /* "" for none */
    int rank, ranks;
    int argc;
    char **argv;
    int first_local_rank; /* the lowest rank on this machine */
};

/* describe.c fills what is known before anything is measured. */
void describe_run(struct row *row, const struct run_facts *run);
void describe_job(struct row *row, const struct run_facts *run, const struct bench_case *bench,
                  const struct job *job);
/* `job` is NULL for a total, whose `beside` has the options that apply to only some of its jobs. */
void describe_beside(struct row *row, const struct bench_case *bench, const struct job *job);
/* A GPU or a NUMA node of this machine, with what is known to be wrong with it. */
void describe_part(struct row *row, const struct run_facts *run, struct place place);

/* job_rows.c. A row for each job: of the whole case, or of the window that has just ended. False if
 * out of memory. */
bool add_job_rows(struct rows *rows, const struct run_facts *run, const struct bench_case *bench,
                  int case_number, const struct case_samples *samples, enum scope scope);
/* Was memory so short that the default size came down into the cache? */
bool has_shrunk(const struct job *job);
/* Which cores ran, where that is not plain from the thread count; else empty. */
struct phrase cores_text(const struct job *job);

/* totals.c. Adds the total of a case's job rows, if it has several that can be added. */
bool add_total_row(struct rows *rows, const struct bench_case *bench,
                   const struct case_samples *samples);

/* What all ranks' rows of one case add up to. */
struct rank_total {
    struct row row;
    int job_rows, measured, failed;
    double bytes, accesses;
};
void rank_total_add(struct rank_total *total, const struct row *row);
void rank_total_finish(struct rank_total *total, const struct sample_log *intervals);
