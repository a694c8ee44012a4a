/* How a job goes through its arrays, who starts its passes, and which cache it is meant for. */
#pragma once

#include "stream.h"

#include <string.h>

static inline bool is_random(const struct job *job) {
    return job->asked[AXIS_RANDOM] > 0;
}

/* A GPU's memcpy under --random, which copies each granule by itself. */
static inline bool is_scattered(const struct job *job) {
    return is_random(job) && uses_copy_engine(job);
}

static inline bool launches_each_pass(const struct job *job) {
    return job->asked[AXIS_LAUNCH] > LAUNCH_FUSED;
}

/* Is the host's time in the runtime's calls part of what is measured? */
static inline bool counts_host_time(const struct job *job) {
    return launches_each_pass(job) || is_scattered(job);
}

/* `name` may be NULL. */
static inline bool is_bounce(const char *name) {
    return name != NULL && strcmp(name, "bounce") == 0;
}

static inline bool bounces(const struct job *job) {
    return uses_copy_engine(job) && is_bounce(job->asked_variant);
}

/* What is visited in one go: a granule of --random, or else one element. */
static inline uint64_t granule_elements(const struct job *job) {
    return is_random(job) ? (uint64_t)job->asked[AXIS_RANDOM] / job->element_bytes : 1;
}

/* Granules are counted from the start of each part, whose last one may be short. */
static inline uint64_t granules_in_part(const struct job *job, int part) {
    return divide_up(touched_in_part(job, part).count, granule_elements(job));
}

/* 1 for --size L1, and so on; 0 for any other size. */
static inline int asked_level(const struct job *job) {
    return level_of_size(job->asked[AXIS_SIZE]);
}
