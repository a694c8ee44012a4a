/* What the judge hands on at the end of a run, beside the rows of its parts. */
#pragma once

#include "results/row.h"

#include <stdatomic.h>

enum exit_status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_UNAVAILABLE = 3,
    STATUS_SLOW = 4,
    STATUS_UNKNOWN = 5,
    STATUS_SIGNAL = 128,
};

enum { MOST_COMPLAINTS = 12, MOST_NAMED = 5 };

/* What was asked for and not measured, a sentence each. */
struct complaints {
    char text[MOST_COMPLAINTS][640];
    int count; /* may exceed the texts that are kept */
};

/* A part that is not ok, or that has a remark. "gpu1" and "has 2 uncorrected ECC errors" make a
 * sentence. Under MPI the name goes on: "gpu1 of node17 (rank 5, 0000:e6:00.0)". */
struct named_part {
    char name[200], cause[640];
    int status;       /* the exit status that it gives a run with a verdict */
    double shortfall; /* against its standard or similar parts; 0 if it has none */
};

/* The status is the same on all ranks; the rest is rank 0's. */
struct verdict {
    int status;
    bool is_health_check, has_floors;
    atomic_int rows[ROW_FAILED + 1];      /* of jobs, by status */
    char first[ROW_FAILED + 1][1200];     /* the first failed and the first slow one, in words */
    int recalled_rows, recalled_failures; /* of the run that this one resumes */
    struct complaints complaints;

    /* Parts are weighed in a run with a verdict, and in any run of several ranks. */
    int parts[VERDICT_COUNT];            /* less the members of a joint one */
    struct named_part named[MOST_NAMED]; /* the gravest first */
    int named_count;                     /* may exceed those that are kept */
    bool any_compared;                   /* some two processors of one model ran the same case */

    /* What a pass does not vouch for: */
    char unchecked_speed[200]; /* "numa0, the memory of gpu1 and 6 more" */
    char narrowed_to[400];     /* "--on gpu0 --size 64K": all else was left out of a health check */
    char slowed_by[200];       /* "--stride 64": rows with it were held to no built-in standard */
    int withheld_gpus;         /* that a scheduler hides from a run that would have measured them */
    bool lacks_telemetry;      /* for some GPU that was measured */
    struct mention {
        char first[120]; /* "read on gpu0" */
        int rows;
    } in_cache, without_floor, unchecked_links,
        skipped; /* the last are a preset's extras that could not run */
};

/* Does the run end with a row for each part? */
static inline bool has_verdict(const struct verdict *verdict) {
    return verdict->is_health_check || verdict->has_floors;
}
