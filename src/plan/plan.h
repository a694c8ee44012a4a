/* The product of a request's lists. It is walked, never stored, and is the same on every rank. */
#ifndef POLYSTREAM_PLAN_H
#define POLYSTREAM_PLAN_H

#include "plan/request.h"

/* One value from each list. */
struct choice {
    const struct request *request;
    const struct option_set *set;
    struct value *value[AXIS_COUNT]; /* NULL where the option applies to none of the jobs */
    int slot[AXIS_COUNT];            /* which GPU or node of an `each-` term */
    bool repeat[AXIS_COUNT];         /* not the list's first value */
    unsigned varying;                /* a bit for each axis that has several values */
};

/* Stops, and returns false, when `visit` does. */
bool plan_walk(const struct request *request, const struct platform *platform,
               bool (*visit)(const struct choice *choice, void *context), void *context);

/* Could any case involve a GPU? If not, the driver need not be started. */
bool plan_may_use_gpu(const struct request *request);

/* The chosen number; AUTO where there is none. */
int64_t chosen(const struct choice *choice, enum axis axis);
/* AXIS_FROM or AXIS_TO, or AXIS_MEMORY if that stands in for it. */
enum axis side_axis(const struct choice *choice, int side);
/* The side whose GPU runs a memcpy that has no --on; -1 for any other case. */
int copying_side(const struct choice *choice);
/* Does the option mean anything to a job of this choice on a CPU, or on a GPU? */
bool axis_applies(const struct choice *choice, enum axis axis, bool on_gpu);
uint64_t chosen_element_bytes(const struct choice *choice);
bool pattern_names_gpu(const struct value *value);

#endif
