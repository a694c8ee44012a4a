/* The rule for processors of one model that ran the same case, and so should be equally fast.
 * polystream-report has the same rule, and takes these constants from its schema. */
#pragma once

#include <stdbool.h>

#define SIMILAR_LEAST_SHORTFALL 0.05
/* Normal scatter passes five deviations once in 3.5 million figures, so a large fleet stays quiet.
 */
#define SIMILAR_DEVIATIONS 5
#define SIMILAR_SIGMA_PER_MAD 1.4826
#define SIMILAR_FEWEST_FOR_SCATTER 5
/* A health check fails a processor that is further behind than the first. Slow processors widen the
 * scatter, and the second keeps them from passing by that. */
#define SIMILAR_LEAST_LIMIT 0.1
#define SIMILAR_MOST_LIMIT 0.2

struct group_standard {
    double best;
    double typical;   /* the upper median, which is sound while up to half of the group is slow */
    double threshold; /* a larger shortfall against that is slow */
    double limit;
};

/* `speeds` are rates, or the inverses of latencies; it overwrites them. `spread` is the median of
 * the rows' spreads as a share, or NaN. */
struct group_standard standard_of_group(double *speeds, int count, double spread);

enum standing {
    LEVEL,
    SLOWER,
    NOT_JUDGED, /* far behind, but so are so many that the group has no standard */
};
enum standing standing_in(const struct group_standard *group, double speed);
