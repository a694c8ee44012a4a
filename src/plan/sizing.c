/* How large a job's arrays are. */
#include "plan/budget.h"
#include "results/traffic.h"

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
    for (int part = 0; part < job->parts && job->kernel->shape == SHAPE_MEMCPY; part++) {
        if (is_gpu(job->on) &&
            are_apart(place_of(job, SIDE_FROM, part), place_of(job, SIDE_TO, part))) {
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

static bool size_job(const struct value *size, struct job *job, double largest,
                     double smallest_free, struct error *error) {
    const bool chases = job->kernel->shape == SHAPE_LATENCY;
    uint64_t stride = chases ? job->processor.line_bytes : job->element_bytes;
    if (job->asked[AXIS_STRIDE] > 0) {
        stride = job->asked[AXIS_STRIDE];
    }
    job->step = stride / job->element_bytes;
    if (size->unit == UNIT_PERCENT) {
        job->elements = (uint64_t)(smallest_free * size->percent / 100) / job->element_bytes;
    } else if (size->number == AUTO) {
        job->elements = default_bytes(job, largest) / job->element_bytes;
    } else {
        job->elements = size->number / (size->unit == UNIT_BYTES ? job->element_bytes : 1);
    }
    if (job->elements < job->step || touched_elements(job) < (uint64_t)job->parts) {
        return POINTLESS(error, "an array of %s is too small for its stride or its parts",
                         byte_text(job->elements * job->element_bytes).text);
    }
    job->in_cache =
        (double)(job->elements * job->element_bytes) < out_of_cache_bytes(job) && !is_transfer(job);
    return true;
}

void size_case(const struct platform *platform, struct bench_case *bench) {
    struct error *obstacle = &bench->obstacle;
    bool ok = can_run(bench);
    for (int j = 0; j < bench->job_count && ok; j++) {
        ok = bench->jobs[j].executor->describe(&bench->jobs[j], obstacle);
    }
    const struct value *size = bench->choice->value[AXIS_SIZE];
    double largest = 0;
    double smallest_free = 0;
    if (ok && (size->number == AUTO || size->unit == UNIT_PERCENT)) {
        ok = largest_array(platform, bench, &largest, &smallest_free, obstacle);
    }
    for (int j = 0; j < bench->job_count && ok; j++) {
        ok = size_job(size, &bench->jobs[j], largest, smallest_free, obstacle);
    }
    if (ok) {
        (void)check_fit(platform, bench, obstacle);
    }
}
