/* How large a job's arrays are. */
#include "plan/choice.h"

#include <math.h>

/* On any processor, each array must be this many times the last-level cache. */
enum { TIMES_CACHE = 4 };

/* A default leaves room for whatever else runs on the machine. */
static const double default_fraction_of_free = 0.75;

/* A wide stride touches only some of an array's cache lines. */
static double bytes_per_touched_byte(const struct job *job) {
    return fmax(1, (double)(job->step * job->element_bytes) / (double)job->processor.line_bytes);
}

/* A GPU's copy between two places always crosses their link; the CPU's can stay in its cache.
 * Pages that migrate, and lines that go between cores, are moved in every pass too. */
static bool is_transfer(const struct job *job) {
    for (int segment = 0; segment < job->segments && uses_copy_engine(job); segment++) {
        if (are_apart(place_of(job, SIDE_FROM, segment), place_of(job, SIDE_TO, segment))) {
            return true;
        }
    }
    return migrates(job) || is_between_cores(job->kernel);
}

/* A pass in order never meets a line twice. Shuffled granules that share a line do, at any
 * distance, so a cache serves the fraction of their visits that it holds of the array. */
static double times_cache(const struct job *job) {
    const bool share_lines =
        is_random(job) && (uint64_t)job->asked[AXIS_RANDOM] < job->processor.line_bytes;
    return share_lines ? 2 * TIMES_CACHE : TIMES_CACHE;
}

static double out_of_cache_bytes(const struct job *job) {
    const double times =
        fmax(times_cache(job), (double)job->processor.times_cache / array_count(job->kernel));
    return times * (double)job->processor.last_cache_bytes * bytes_per_touched_byte(job);
}

/* Where memory allows, every kernel gets the size that the widest one can have. */
static uint64_t default_bytes(const struct job *job, double largest) {
    if (job->processor.largest_default_bytes > 0) {
        largest = fmin(largest, (double)job->processor.largest_default_bytes);
    }
    /* Beyond what their own nodes hold, threads would get remote pages. */
    if (job->processor.near_bytes > 0 && !job->machine->user_memory_policy &&
        place_of(job, !has_side(job->kernel, SIDE_FROM), 0).kind == PLACE_CPU) {
        largest = fmin(largest, job->processor.near_bytes / array_count(job->kernel));
    }
    const double limit = largest * default_fraction_of_free;
    const double needed = out_of_cache_bytes(job);
    double bytes = fmin((double)job->processor.level_off_bytes,
                        limit * array_count(job->kernel) / ARRAY_COUNT);
    const struct kernel_kind *kind = job->kernel->kind;
    const uint64_t own =
        kind->default_bytes != NULL ? kind->default_bytes(job, (uint64_t)bytes) : 0;
    if (own > 0) {
        return own;
    }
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

bool leaves_room(const struct platform *platform, const struct bench_case *bench) {
    bool leaves = true;
    for (const struct job *job = bench->jobs; job < bench->jobs + bench->job_count; job++) {
        double largest = 0;
        leaves &= largest_array(platform, bench, is_gpu(job->on), &largest, &(double){0},
                                &(struct error){0}) &&
                  (double)array_bytes(job) <= largest * default_fraction_of_free;
    }
    return leaves;
}

/* Such a cache is direct-mapped, and still serves much of what is up to twice its size. */
static bool fits_memory_cache(const struct job *job) {
    const int side = !has_side(job->kernel, SIDE_FROM);
    bool fits = false;
    for (int i = 0; i < job->side[side].count && !job->in_cache && !is_gpu(job->on); i++) {
        const struct place place = job->side[side].at[i];
        const uint64_t cache_bytes = place.kind == PLACE_NUMA
                                         ? find_node(job->machine, place.index)->cache_bytes
                                     : place.kind == PLACE_CPU ? job->processor.memory_cache_bytes
                                                               : 0;
        const struct split split = split_of(job);
        const double fraction = job->side[side].count > 1 ? 1.0 * split.weight[i] / split.total : 1;
        fits |= fraction * (double)footprint_bytes(job) * job->machine->local_ranks <
                2 * (double)cache_bytes;
    }
    return fits;
}

bool is_optional_size(const struct bench_case *bench) {
    const struct value *size = bench->value[AXIS_SIZE];
    return can_run(bench) && size->typed == 0 &&
           (is_gpu(bench->jobs->on)
                ? size->number > 2 * (int64_t)GIB
                : size->number > (int64_t)GIB || level_of_size(size->number) > 0);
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
    } else if (asked_level(job) > 0 && !level_array_bytes(job, times_cache(job), &bytes, error)) {
        return false;
    }
    job->elements = bytes / job->element_bytes;
    for (int segment = 0; segment < job->segments; segment++) {
        if (job->elements < job->step || touched_in_segment(job, segment).count == 0) {
            return POINTLESS(error, "an array of %s is too small for its %s",
                             byte_text(array_bytes(job)).text,
                             job->elements < job->step ? "stride" : "split");
        }
    }
    if (job->elements < granule_elements(job)) {
        return POINTLESS(error, "an array of %s is smaller than its granule",
                         byte_text(array_bytes(job)).text);
    }
    job->in_cache = (double)array_bytes(job) < out_of_cache_bytes(job) && !is_transfer(job);
    job->in_memory_cache = fits_memory_cache(job);
    return !job->is_load || !job->in_cache ||
           UNAVAILABLE(error, "too little memory is free for a load that is beyond the cache");
}

/* On some processors all the cores' L2s hold as much as the L3, which only fewer cores can show. */
static bool describe_processor(struct job *job, struct error *error) {
    const bool may_use_fewer = job->asked[AXIS_THREADS] == AUTO;
    bool ok = job->executor->describe(job, error);
    while (ok && may_use_fewer && level_is_crowded(job) && job->processor.threads > 1) {
        job->asked[AXIS_THREADS] = (int64_t)job->processor.threads * job->jobs_on_processor / 2;
        job->processor = (struct processor){0};
        ok = job->executor->describe(job, error);
    }
    return ok;
}

bool size_case(const struct platform *platform, struct bench_case *bench, struct error *error) {
    struct job *const end = bench->jobs + bench->job_count;
    bool follows_free_memory = false;
    for (struct job *job = bench->jobs; job < end; job++) {
        follows_free_memory |= job->asked[AXIS_SIZE] <= 0 && asked_level(job) == 0;
        if (!describe_processor(job, error)) {
            return false;
        }
        if (!has_level(job, error)) {
            /* A preset covers the levels that there are, and says nothing of the rest. */
            bench->job_count = bench->value[AXIS_SIZE]->typed > 0 ? bench->job_count : 0;
            return false;
        }
    }
    if (is_optional_size(bench) && asked_level(bench->jobs) == 0) {
        struct job half = bench->jobs[0];
        half.asked[AXIS_SIZE] /= 2;
        if (size_job(&half, 0, 0, error) && !half.in_cache) {
            bench->job_count = 0;
            return true;
        }
    }
    double largest[2] = {0};
    double smallest_free = 0;
    for (int on_gpu = 0; on_gpu <= 1 && follows_free_memory; on_gpu++) {
        if (!largest_array(platform, bench, on_gpu, &largest[on_gpu], &smallest_free, error)) {
            return false;
        }
    }
    for (struct job *job = bench->jobs; job < end; job++) {
        if (!size_job(job, largest[is_gpu(job->on)], smallest_free, error)) {
            return false;
        }
        bench->needed_bytes += array_bytes(job) * array_count(job->kernel);
    }
    return check_fit(platform, bench, error);
}
