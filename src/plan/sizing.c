/* How large a job's arrays are. */
#include "plan/choice.h"

#include <math.h>

enum { TIMES_CACHE = 4 };

/* A default leaves room for whatever else runs on the machine. */
static const double default_share_of_free = 0.75;

/* A wide stride touches only some of an array's cache lines. */
static double bytes_per_touched_byte(const struct job *job) {
    return fmax(1, (double)(job->step * job->element_bytes) / (double)job->processor.line_bytes);
}

/* A GPU's copy between two places always crosses their link; the CPU's can stay in its cache.
 * Pages that migrate cross it in every pass too. */
static bool is_transfer(const struct job *job) {
    for (int part = 0; part < job->parts && uses_copy_engine(job); part++) {
        if (are_apart(place_of(job, SIDE_FROM, part), place_of(job, SIDE_TO, part))) {
            return true;
        }
    }
    return migrates(job);
}

static double out_of_cache_bytes(const struct job *job) {
    return TIMES_CACHE * (double)job->processor.last_cache_bytes * bytes_per_touched_byte(job);
}

/* Where memory allows, every kernel gets the size that the widest one can have. */
static uint64_t default_bytes(const struct job *job, double largest) {
    const double limit = largest * default_share_of_free;
    const double needed = out_of_cache_bytes(job);
    double bytes = fmin((double)job->processor.level_off_bytes,
                        limit * array_count(job->kernel) / ARRAY_COUNT);
    if (bytes < needed && needed <= limit) {
        return round_up((uint64_t)needed, 64 * KIB);
    }
    if (bytes < needed && bytes_per_touched_byte(job) == 1) {
        bytes = limit;
    }
    const uint64_t unit = bytes >= 64.0 * MIB ? MIB : 4 * KIB;
    const uint64_t whole = MAX((uint64_t)bytes / unit, 1) * unit;
    return MAX(bytes >= needed && (double)whole < needed ? whole + unit : whole,
               job->step * job->element_bytes);
}

static bool size_job(struct job *job, double largest, double smallest_free, struct error *error) {
    uint64_t stride =
        job->kernel->kind->steps_by_line ? job->processor.line_bytes : job->element_bytes;
    if (job->asked[AXIS_STRIDE] > 0) {
        stride = job->asked[AXIS_STRIDE];
    }
    job->step = stride / job->element_bytes;
    uint64_t bytes = job->asked[AXIS_SIZE];
    if (job->size_percent > 0) {
        bytes = (uint64_t)(smallest_free * job->size_percent / 100);
    } else if (job->asked[AXIS_SIZE] == AUTO) {
        bytes = default_bytes(job, largest);
    }
    job->elements = bytes / job->element_bytes;
    if (job->elements < job->step || touched_elements(job) < (uint64_t)job->parts) {
        return POINTLESS(error, "an array of %s is too small for its stride or its parts",
                         byte_text(array_bytes(job)).text);
    }
    job->in_cache = (double)array_bytes(job) < out_of_cache_bytes(job) && !is_transfer(job);
    return true;
}

bool size_case(const struct platform *platform, struct bench_case *bench, struct error *error) {
    struct job *const end = bench->jobs + bench->job_count;
    bool follows_free_memory = false;
    for (struct job *job = bench->jobs; job < end; job++) {
        follows_free_memory |= job->asked[AXIS_SIZE] <= 0;
        if (!job->executor->describe(job, error)) {
            return false;
        }
    }
    double largest = 0;
    double smallest_free = 0;
    if (follows_free_memory && !largest_array(platform, bench, &largest, &smallest_free, error)) {
        return false;
    }
    for (struct job *job = bench->jobs; job < end; job++) {
        if (!size_job(job, largest, smallest_free, error)) {
            return false;
        }
        bench->needed_bytes += array_bytes(job) * array_count(job->kernel);
    }
    return check_fit(platform, bench, error);
}
