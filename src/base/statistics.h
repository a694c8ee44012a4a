#pragma once

#include <stdbool.h>

struct series {
    double *values;
    int count;
};

/* False if there is no memory for it. */
bool series_add(struct series *series, double value);
void series_free(struct series *series);

struct summary {
    double least, median, most;
    double spread; /* the interquartile range over the median */
};

/* All NaN for no values. The values keep their order. */
struct summary summarise(const double *values, int count);
