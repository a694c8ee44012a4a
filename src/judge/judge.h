/* From rows to a verdict. */
#pragma once

#include "plan/floor_options.h"
#include "results/results.h"

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNAVAILABLE = 3,
    STATUS_SLOW = 4,
    STATUS_SIGNAL = 128,
};

/* floors.c: the rates below which a row is slow. There is no built-in floor. */
/* A measured row of the --expect file. */
struct expectation {
    char *key;          /* as key_text gives it */
    char *cells, *part; /* all its keys, for when it is missing; as part_text gives it */
    char *beside, *asked_variant, *variant;
    double threads, gbps, peak_gbps;
    double other_threads; /* of a row of this run that differs in nothing else; 0 without one */
    bool is_spoilt;       /* it sets no floor, and is never missed */
    bool is_disturbed;    /* spoilt by something that recording it again would cure */
    bool met;             /* this run has the row, however fast */
};

struct floors {
    struct floor_options options;
    struct expectation *expected; /* sorted by key */
    int expected_count;
    bool has_file; /* with measured rows, even if none of them can serve as a reference */
    bool rate_checked, peak_checked;
};

bool floors_load(struct floors *floors, const struct floor_options *options, struct error *error);
void floors_free(struct floors *floors);
bool has_floors(const struct floors *floors);
/* Sets the floor of a measured row, and notes a figure under it. */
void floors_apply(struct floors *floors, struct row *row);
/* Its keys; every other column is unknown. */
void expected_row(const struct expectation *expected, struct row *row);

/* like.c: like against like. polystream-report has the same rule, and takes these from its schema.
 * Normal scatter passes five deviations once in 3.5 million figures, so a large fleet stays quiet.
 */
#define LIKE_LEAST_SHORTFALL 0.05
#define LIKE_FAULTY_SHORTFALL 0.1 /* fails a health check, if a second try confirms it */
#define LIKE_DEVIATIONS 5
#define LIKE_SIGMA_PER_MAD 1.4826

/* A processor that failed, missed a floor or is slower than its like, with its worst case. */
struct outlier {
    char name[160], work[64], notes[200];
    enum { OUTLIER_FAILED, OUTLIER_UNDER_FLOOR, OUTLIER_SLOWER } cause; /* the gravest first */
    double shortfall;
    int first_case;
    bool in_other_cases;
};

/* A processor that was slow enough in its own memory to be measured again. */
struct suspect {
    int rank, case_number, job;
    double standard_gbps;
};

struct comparison_set {
    struct compared_job *jobs;
    int job_count;
    struct outlier *outliers; /* the gravest first, once sorted */
    int outlier_count;
    struct suspect *suspects;
    int suspect_count;
    bool any_compared, incomplete; /* the latter for want of memory */
};

void compare_row(struct comparison_set *set, const struct row *row);
/* Once, after the last row that is to be compared. */
void find_outliers(struct comparison_set *set);
void sort_outliers(struct comparison_set *set);
void free_comparisons(struct comparison_set *set);

/* verdict.c */
enum { MOST_COMPLAINTS = 12 };

/* Why the exit status is not 0, where no row says it. */
struct complaints {
    char text[MOST_COMPLAINTS][640];
    int count; /* may exceed the texts that are kept */
};

/* What this stage hands on. The status is the same on all ranks; the rest is rank 0's. */
struct verdict {
    int status;
    bool is_health_check, has_floors;
    atomic_int rows[ROW_FAILED + 1];
    char first[ROW_FAILED + 1][1200];     /* of the rows with each status, in words */
    int recalled_rows, recalled_failures; /* of the run that this one resumes */
    struct mention {
        char first[120];
        int rows;
    } mentions[FINDING_COUNT];
    bool lacks_telemetry;  /* for some GPU that was measured */
    char narrowed_to[400]; /* the options that leave part of the machine out of a health check */
    int gaps;
    char first_gap[640];
    struct complaints complaints;
    struct comparison_set like;
};

struct judge {
    const struct plan *plan;
    const struct ranks *ranks;
    const struct run_facts *facts;
    struct floors floors;
    struct verdict verdict;
    bool is_strict; /* a health check, or a run with a floor: findings decide its status */
    bool is_plain;  /* nothing was typed that would slow a healthy GPU down */

    /* Of this rank's cases: */
    struct typed_value *typed[AXIS_COUNT];
    int typed_count[AXIS_COUNT];
    struct part *parts;
    int part_count;
    struct node_set meant_nodes;
    bool any_ran, broken_gpu;
    struct complaints complaints;
    struct complaints lacking_rows; /* said last, since any rank's complaint may be their cause */
    struct rows gaps;
};

/* Once the floors are loaded and the plan is made. */
void judge_start(struct judge *judge, const struct option_set *typed);
/* On rank 0, for every rank's rows. */
void judge_row(struct judge *judge, const struct row *row);
/* On every rank. `stopped` is the status of a run that did not reach its end, else 0. */
void judge_run(struct judge *judge, int stopped);
void judge_free(struct judge *judge);
PRINTF_LIKE(2) void complain(struct complaints *complaints, const char *format, ...);

/* faults.c. On every rank: gives its rows their findings and status. `standards` is NULL, or by job
 * the rate of its like in a first try, and 0 for a job that was not suspect. */
void find_faults(struct judge *judge, const struct rows *rows, const double *standards);
/* Adds those of `found` that fail a run, for a row that did not earn them in its own words. */
void note_faults(struct row *row, finding_set found);

/* coverage.c. On every rank, for each of its cases; `error` is what kept it from running. */
void cover_case(struct judge *judge, const struct bench_case *bench, const struct error *error);
/* On every rank, after the last case. Fills judge->complaints, and judge->gaps with a row for each
 * part that went unmeasured or unjudged. */
void find_gaps(struct judge *judge);
void free_coverage(struct judge *judge);
