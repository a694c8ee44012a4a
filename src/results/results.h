/* From a case's samples to its rows, and from saved files back to rows. */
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
};

/* figures.c. A row for each job, and a total if there are several. False if out of memory. */
bool make_rows(const struct run_facts *run, const struct bench_case *bench, int case_number,
               const struct case_samples *samples, struct rows *rows);

/* A row for each job, from the window that has just ended. */
bool make_window_rows(const struct run_facts *run, const struct bench_case *bench, int case_number,
                      const struct case_samples *samples, struct rows *rows);

/* What all ranks' rows of one case add up to. */
struct rank_total {
    struct row row;
    int job_rows, measured, failed;
    double bytes, accesses;
};
void rank_total_add(struct rank_total *total, const struct row *row);
void rank_total_finish(struct rank_total *total, const struct sample_log *intervals);

/* describe.c fills the columns that are known before anything is measured. */
void describe_run(struct row *row, const struct run_facts *run);
void describe_job(struct row *row, const struct run_facts *run, const struct bench_case *bench,
                  const struct job *job);
/* `job` is NULL for a total, whose `beside` has the options that apply to only some of its jobs. */
void describe_beside(struct row *row, const struct bench_case *bench, const struct job *job);

/* links.c. The busier direction of the busiest link, for `passes[j]` passes of each job. */
struct link_load {
    double bytes;     /* 0 if nothing crosses a link */
    double peak_gbps; /* one way; NaN if unknown */
};
struct link_load busiest_link(const struct job *jobs, const uint32_t *passes, int count);

/* wording.c. A value as it was typed. */
struct phrase value_text(enum axis_id axis, const struct value *value);
/* As its column shows it: empty where the axis does not apply. */
struct phrase asked_text(const struct job *job, enum axis_id axis);
/* A job's values on some axes, places and kernel aside: "float, 16 KiB". */
enum settings { VARIED, CONSTANT, CONSTANT_AND_CHOSEN };
struct phrase settings_text(const struct bench_case *bench, const struct job *job,
                            enum settings which);
/* The jobs' common place on one side or, where they differ, the place as it was asked for. */
struct phrase case_places_text(const struct bench_case *bench, int side);
/* Which cores ran, where that is not plain from the thread count; else empty. */
struct phrase cores_text(const struct job *job);
/* The note that names the core or SM of a chase under --load. */
struct phrase chaser_note(const struct row *row);
/* " from cpu to gpu1", less the runner's own memory. */
struct phrase route_text(const struct row *row);
/* The processor or link that a job measures: "gpu0", "gpu0 from cpu". */
struct phrase part_text(const struct row *row);
/* "triad on gpu0 (device)". */
struct phrase row_description(const struct row *row);

/* saved.c. Hands `take` each row of a CSV file, which a spreadsheet may have saved. Only the
 * columns that floors and --resume need are read. `take` returns false if it is out of memory. */
bool read_saved_rows(const char *path, size_t most_bytes, bool (*take)(const struct row *, void *),
                     void *context, struct error *error);
