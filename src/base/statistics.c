#include "base/statistics.h"

#include "base/array.h"

#include <math.h>
#include <stddef.h>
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
        return (struct summary){NAN, NAN, NAN, NAN, NAN, NAN};
    }
    memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    struct summary summary = {sorted[0],
                              quantile(sorted, count, 0.25),
                              quantile(sorted, count, 0.5),
                              quantile(sorted, count, 0.75),
                              sorted[count - 1],
                              0};
    summary.spread = (summary.upper_quartile - summary.lower_quartile) / summary.median;
    free(sorted);
    return summary;
}

bool log_add(struct sample_log *log, double value, int most_kept) {
    log->least = log->count > 0 ? fmin(log->least, value) : value;
    log->most = log->count > 0 ? fmax(log->most, value) : value;
    if (log->kept.count == most_kept && log->count % ((int64_t)1 << log->halvings) == 0) {
        log->kept.count = (most_kept + 1) / 2;
        log->halvings++;
        for (ptrdiff_t i = 0; i < log->kept.count; i++) {
            log->kept.values[i] = log->kept.values[2 * i];
        }
    }
    return log->count++ % ((int64_t)1 << log->halvings) != 0 || series_add(&log->kept, value);
}

void log_free(struct sample_log *log) {
    series_free(&log->kept);
    *log = (struct sample_log){.count = 0};
}

struct summary summarise_log(const struct sample_log *log) {
    struct summary summary = summarise(log->kept.values, log->kept.count);
    summary.least = log->least;
    summary.most = log->most;
    return summary;
}
