/* From a measurement to its rows. */
#ifndef POLYSTREAM_RESULTS_H
#define POLYSTREAM_RESULTS_H

#include "measure/measure.h"
#include "results/row.h"

/* A row for each job, and a total if there are several. False if there is no memory for them. */
bool make_rows(const struct measurement *measurement, int case_number, struct rows *rows);

/* What all ranks' rows of one case add up to. */
struct rank_total {
    struct row row;
    int job_rows, measured, failed;
    double bytes;
    unsigned flags;
};

void rank_total_add(struct rank_total *total, const struct row *row);
void rank_total_finish(struct rank_total *total, const struct series *intervals);

#endif
