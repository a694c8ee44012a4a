/* How a job goes through its arrays, and which cache it is meant for. */
#pragma once

#include "stream.h"

static inline bool is_random(const struct job *job) {
    return job->asked[AXIS_RANDOM] > 0;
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
