#pragma once

#include <stdbool.h>
#include <stdint.h>

struct series {
    double *values;
    int count;
};

/* False if there is no memory for it. */
bool series_add(struct series *series, double value);
void series_free(struct series *series);

struct summary {
    double least, lower_quartile, median, upper_quartile, most;
    double spread; /* the interquartile range over the median */
};

/* All NaN for no values. The values keep their order. */
struct summary summarise(const double *values, int count);

/* Values as they come, in bounded memory: past the bound it keeps every second, then every fourth.
 */
struct sample_log {
    struct series kept;
    int64_t count;
    int halvings;
    double least, most;
    /* The values are the times of equal work, taken for a fixed time. A slow period yields fewer of
     * them than a fast one as long, so each must count for as long as it lasted. */
    bool by_duration;
};

bool log_add(struct sample_log *log, double value, int most_kept);
/* Replaces what `to` holds. False if there is no memory for it. */
bool log_copy(struct sample_log *to, const struct sample_log *from);
void log_free(struct sample_log *log);
/* The extremes are those of all values, and the rest that of the kept ones. */
struct summary summarise_log(const struct sample_log *log);
