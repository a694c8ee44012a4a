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

static double quantile(const double *sorted, int count, double fraction) {
    const double position = fraction * (count - 1);
    const int below = (int)position;
    return below + 1 < count
               ? sorted[below] + (sorted[below + 1] - sorted[below]) * (position - below)
               : sorted[below];
}

/* The time per work over a slice of the whole duration, with the fastest values first. */
static double mean_between(const double *sorted, int count, double from, double to) {
    double total = 0;
    for (int i = 0; i < count; i++) {
        total += sorted[i];
    }
    double start = 0;
    double work = 0;
    for (int i = 0; i < count; i++) {
        const double inside = fmin(start + sorted[i], to * total) - fmax(start, from * total);
        if (start <= from * total && start + sorted[i] >= to * total) {
            return sorted[i];
        }
        work += inside > 0 ? inside / sorted[i] : 0;
        start += sorted[i];
    }
    return (to - from) * total / work;
}

static struct summary summarise_values(const double *values, int count, bool by_duration) {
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
    if (by_duration) {
        summary.lower_quartile = mean_between(sorted, count, 0.25, 0.25);
        summary.upper_quartile = mean_between(sorted, count, 0.75, 0.75);
        /* A run that is slow for about half its time has no middle value: a hair would decide
         * between its two speeds. So the median is taken over the middle fifth. */
        summary.median = fmin(fmax(mean_between(sorted, count, 0.4, 0.6), summary.lower_quartile),
                              summary.upper_quartile);
    }
    summary.spread = (summary.upper_quartile - summary.lower_quartile) / summary.median;
    free(sorted);
    return summary;
}

struct summary summarise(const double *values, int count) {
    return summarise_values(values, count, false);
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

bool log_copy(struct sample_log *to, const struct sample_log *from) {
    log_free(to);
    *to = *from;
    to->kept = (struct series){0};
    bool ok = true;
    for (int i = 0; i < from->kept.count && ok; i++) {
        ok = series_add(&to->kept, from->kept.values[i]);
    }
    return ok;
}

void log_free(struct sample_log *log) {
    series_free(&log->kept);
    *log = (struct sample_log){.count = 0};
}

struct summary summarise_log(const struct sample_log *log) {
    struct summary summary = summarise_values(log->kept.values, log->kept.count, log->by_duration);
    summary.least = log->least;
    summary.most = log->most;
    return summary;
}
