#include "base/statistics.h"

#include "base/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool series_add(struct series *series, double value) {
    if (!MAKE_ROOM(series->values, series->count)) {
        return false;
    }
    series->values[series->count++] = value;
    return true;
}

void series_free(struct series *series) {
    free(series->values);
    *series = (struct series){0};
}

static int ascending(const void *left, const void *right) {
    const double one = *(const double *)left;
    const double other = *(const double *)right;
    return (one > other) - (one < other);
}

static double quantile(const double *sorted, int count, double share) {
    const double position = share * (count - 1);
    const int below = (int)position;
    return below + 1 < count
               ? sorted[below] + (sorted[below + 1] - sorted[below]) * (position - below)
               : sorted[below];
}

struct summary summarise(const double *values, int count) {
    double *sorted = count > 0 ? malloc(count * sizeof *sorted) : NULL;
    if (sorted == NULL) {
        return (struct summary){NAN, NAN, NAN, NAN};
    }
    memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    const double median = quantile(sorted, count, 0.5);
    const struct summary summary = {
        sorted[0], median, sorted[count - 1],
        (quantile(sorted, count, 0.75) - quantile(sorted, count, 0.25)) / median};
    free(sorted);
    return summary;
}
