/* --size L1, L2 and L3: arrays that one cache holds, and that the cache above it cannot. */
#include "plan/choice.h"

#include <math.h>

/* Of all the caches of that level that the job uses, less other ranks' shares; 0 above L1. */
static double bytes_of(const struct job *job, int level) {
    const uint64_t bytes = level > 0 ? job->processor.cache_bytes[level - 1] : 0;
    return (double)(is_gpu(job->on) ? bytes : MIN(bytes, job->processor.last_cache_bytes));
}

bool has_level(const struct job *job, struct error *error) {
    const int level = asked_level(job);
    if (is_gpu(job->on) ? level > 2 : level > 0 && bytes_of(job, level) == 0) {
        return UNAVAILABLE(error, "%s has no L%d cache", place_text(job->on).text, level);
    }
    return level != 1 || !is_gpu(job->on) || !has_array(job->kernel, ARRAY_Z) ||
           POINTLESS(error, "a GPU's L1 serves only loads");
}

static bool can_be_served(const struct job *job, struct error *error) {
    const int level = asked_level(job);
    if (bytes_of(job, level) == 0) {
        return UNAVAILABLE(error, "the size of %s's L%d is not known", place_text(job->on).text,
                           level);
    }
    if (job->step * job->element_bytes > job->processor.line_bytes) {
        return POINTLESS(error, "a stride beyond a cache line may use only part of L%d", level);
    }
    if (!is_gpu(job->on)) {
        return true;
    }
    if (has_remote_array(job)) {
        return POINTLESS(error, "on a GPU, --size L%d needs arrays in its own memory", level);
    }
    if (level == 1 && is_random(job)) {
        return POINTLESS(error, "on a GPU, --random bypasses L1");
    }
    return level == 1 || job->step == 1 || !measures_rate(job) ||
           POINTLESS(error, "on a GPU, strided loads cannot be kept out of L1");
}

/* A cache that is not much larger than those above it holds only what they evict, so the two add
 * up. Even so it must have room, with a quarter to spare, for as much again as they hold. */
bool level_is_crowded(const struct job *job) {
    const int level = asked_level(job);
    return !is_gpu(job->on) && 0.75 * bytes_of(job, level) < bytes_of(job, level - 1);
}

static double working_set_bytes(const struct job *job, double times_above) {
    const double capacity = bytes_of(job, asked_level(job));
    const double above = bytes_of(job, asked_level(job) - 1);
    if (asked_level(job) == 1) {
        return capacity / 2;
    }
    /* A large GPU's L2 is two halves, and each keeps its own copy of what its SMs read. */
    if (is_gpu(job->on)) {
        return capacity / 4;
    }
    /* No larger than it has to be: other processes or virtual machines may hold much of an L3. */
    return fmax(fmin(times_above * above, capacity / 2), 2 * above);
}

bool level_array_bytes(const struct job *job, double times_above, uint64_t *bytes,
                       struct error *error) {
    if (!can_be_served(job, error)) {
        return false;
    }
    if (level_is_crowded(job)) {
        return UNAVAILABLE(error, "L%d is too small beside the L%d of %s; try fewer --threads",
                           asked_level(job), asked_level(job) - 1,
                           count_text(job->processor.threads, "thread").text);
    }
    /* Shares that the unrolled loops divide, where the cache is large enough for that. */
    const uint64_t each = (uint64_t)working_set_bytes(job, times_above) / array_count(job->kernel);
    const uint64_t unit = is_gpu(job->on) ? 16 * KIB : KIB * job->processor.threads;
    *bytes = each >= unit ? each / unit * unit : each;
    return true;
}
