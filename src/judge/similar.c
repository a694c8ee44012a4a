#include "judge/similar.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

struct group_standard standard_of_group(double *speeds, int count, double spread) {
    qsort(speeds, count, sizeof *speeds, ascending);
    struct group_standard group = {.best = speeds[count - 1], .typical = speeds[count / 2]};
    double *const deviations = speeds;
    for (int i = 0; i < count; i++) {
        deviations[i] = fabs(1 - speeds[i] / group.typical);
    }
    qsort(deviations, count, sizeof *deviations, ascending);
    const double scatter = count >= SIMILAR_FEWEST_FOR_SCATTER ? deviations[(count - 1) / 2] : 0;
    /* The group's spread and not a row's own, because a faulty processor is often noisy too. */
    group.threshold = fmax(fmax(SIMILAR_LEAST_SHORTFALL, spread),
                           SIMILAR_DEVIATIONS * SIMILAR_SIGMA_PER_MAD * scatter);
    group.limit = fmin(fmax(group.threshold, SIMILAR_LEAST_LIMIT), SIMILAR_MOST_LIMIT);
    return group;
}

enum standing standing_in(const struct group_standard *group, double speed) {
    const bool is_split = 1 - group->typical / group->best > group->limit;
    return 1 - speed / group->typical > group->threshold                          ? SLOWER
           : 1 - speed / (is_split ? group->best : group->typical) > group->limit ? NOT_JUDGED
                                                                                  : LEVEL;
}
