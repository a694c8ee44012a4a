/* The rates below which a row is slow. There is no built-in floor. */
#ifndef POLYSTREAM_FLOORS_H
#define POLYSTREAM_FLOORS_H

#include "results/row.h"

/* What a good machine measured for one key. */
struct expectation {
    char *key;
    char *description;
    double gbps;
    bool in_cache;
    bool met; /* this run has the row, however fast */
};

struct floors {
    double min_gbps, min_peak;    /* 0 if not set */
    double tolerance;             /* percent */
    struct expectation *expected; /* sorted by key, without repeats */
    int expected_count;
    bool rate_checked, peak_checked;
};

bool has_floors(const struct floors *floors);

/* Adds the row's rate as an expectation; floors_settle then takes the median of repeated keys. */
bool floors_expect(struct floors *floors, const struct row *row);
void floors_settle(struct floors *floors);
void floors_free(struct floors *floors);

/* Sets the floor of each measured row, marks those under it as slow, and returns how many. */
int floors_apply(struct floors *floors, const struct rows *rows);

#endif
