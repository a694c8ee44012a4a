/* One process, which agrees with itself. */
#include "ranks/ranks.h"

#include <string.h>

static void barrier(void) {
}

static void maximum(double *values, int count) { // NOLINT(readability-non-const-parameter)
    (void)values;
    (void)count;
}

static void gather(const void *data, size_t bytes, receiver *receive, void *context) {
    receive(data, bytes, context);
}

static void copy(const void *data, size_t bytes, void *all) {
    memcpy(all, data, bytes);
}

bool ranks_start(struct ranks *ranks, struct error *error) {
    (void)error;
    *ranks = (struct ranks){0, 1, 0, 1, barrier, maximum, gather, copy, copy};
    return true;
}

void ranks_finish(void) {
}
