/* The standards that one row is held to, and its status. docs/verdicts.md has the table. */
#pragma once

#include "judge/reference.h"
#include "plan/floor_options.h"

struct standards {
    struct floor_options floors;
    struct reference reference;
    bool is_health_check;
};

/* For a row's `context.met`. */
enum { MET_FLOOR = 1 << 0, MET_MIN_PEAK = 1 << 1, MET_BUILT_IN = 1 << 2 };

/* The findings of a row that missed a standard. */
#define MISSES                                                                        \
    (FOUND(UNDER_FLOOR) | FOUND(UNDER_LIKE) | FOUND(UNDER_PEAK) | FOUND(UNDER_LINK) | \
     FOUND(NVLINKS_DOWN) | FOUND(LESS_MEMORY))

/* What other rows of the run require of a job that is measured again. All 0 for nothing. */
struct second_try {
    finding_set finding; /* that it earns under `least_gbps` */
    double least_gbps, others_gbps;
};

/* What a job's windows came to under --interval. */
struct window_tally {
    finding_set findings; /* of the slow ones */
    int slow;
    double first_slow_s;
    int earlier_status; /* of the worst window that an earlier run left */
    bool any_unexplained;
    char miss[sizeof((struct row *)0)->context.miss];
    char gpu_remarks[sizeof((struct row *)0)->context.gpu_remarks];
};

bool has_floors(const struct standards *standards);
/* Gives a row its findings and status. `second_try` may be NULL. */
void judge_row(struct standards *standards, struct row *row, const struct second_try *second_try);
/* For a row that no standard applies to. */
void set_status(struct row *row);
/* These take judged rows. A case is as bad as its worst window, whatever its median. */
void tally_window(struct window_tally *tally, const struct row *window);
void tally_earlier_window(struct window_tally *tally, const struct row *window);
void judge_by_windows(const struct window_tally *tally, struct row *row);

/* The kind of floor that applies to a job's row; FLOOR_KIND_COUNT for none. */
enum floor_kind floor_kind_of(const struct row *row, bool is_health_check);
/* Is a row of FLOOR_CPU only some of its machine, so that the floor applies to a sum of rows? */
bool is_summed(const struct row *row);
/* What counts as all cores. Sites keep a few for the system. */
#define LEAST_SHARE_OF_CORES 0.9
/* The option that may make a healthy processor slow in this row; AXIS_COUNT if there is none. */
enum axis_id slowing_option(const struct row *row);
/* Is it a pinned host link or an NVLink, one way, that health holds to a standard? */
bool is_plain_link(const struct row *row);
/* The ranks of a machine run at once, and at worst all their PCIe links share one. */
int link_sharers(const struct row *row);
/* The findings of a row that explain a miss without any fault. */
finding_set interference(const struct row *row);
