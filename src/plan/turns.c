#include "plan/turns.h"

#include "job/job.h"
#include "plan/choice.h"

/* Axes that change how arrays are used, and not what they hold. */
static const unsigned free_axes = 1U << AXIS_KERNEL | 1U << AXIS_RANDOM | 1U << AXIS_ISA |
                                  1U << AXIS_STORES | 1U << AXIS_THREADS | 1U << AXIS_BLOCK_SIZE |
                                  1U << AXIS_BLOCKS | 1U << AXIS_VARIANT;

/* A GPU's own memory, and its links to other GPUs, repeat within a tenth of a percent. */
static bool depends_on_host(const struct job *job) {
    bool depends = !is_gpu(job->on);
    FOR_EACH_BUFFER(job, array, segment) {
        depends |= !is_gpu(place_of(job, side_of(array), segment));
    }
    return depends;
}

/* Managed pages start each case afresh. A launch in a graph takes longer once a process has changed
 * streams several times: see cuda/timer.h. A GPU's threaded variant has pinned buffers of its own
 * in each open case, and the budget has no room for many of those, nor for lent arrays. */
bool takes_turns(const struct bench_case *bench) {
    bool takes = can_run(bench) && bench->sampling.seconds == 0;
    for (const struct job *job = bench->jobs; job < bench->jobs + bench->job_count && takes;
         job++) {
        takes = depends_on_host(job) && inputs_last(job) && !counts_host_time(job) &&
                !is_threaded_variant(job->kernel, job->asked_variant) &&
                job->asked[AXIS_BACKEND] != BACKEND_MANAGED && job->machine->lenders == NULL;
    }
    return takes;
}

/* A job whose arrays are shorter uses the start of the buffers. That cannot be where the length
 * decides which place or thread an element's page belongs to. */
static bool widen(struct job *widest, const struct job *job) {
    const uint64_t bytes = buffer_bytes(job, ARRAY_Z, 0);
    const uint64_t most_bytes = buffer_bytes(widest, ARRAY_Z, 0);
    /* The points of one curve share its load's rate. */
    const unsigned may_differ = is_loaded(job) ? 1U << AXIS_LOAD_PERCENT : free_axes;
    const bool can_use_the_start = job->segments == 1 && !is_placed_by_threads(job);
    if (!are_alike(widest, job, may_differ) ||
        job->kernel->kind->input != widest->kernel->kind->input ||
        ((bytes != most_bytes || job->elements != widest->elements) && !can_use_the_start) ||
        (is_placed_by_threads(job) && job->processor.threads != widest->processor.threads)) {
        return false;
    }
    const uint64_t elements = MAX(job->elements, widest->elements);
    if (array_count(job->kernel) > array_count(widest->kernel)) {
        *widest = *job;
    }
    widest->elements = elements;
    widest->least_buffer_bytes = can_use_the_start ? MAX(bytes, most_bytes) : 0;
    return true;
}

bool join_turns(const struct platform *platform, struct bench_case *widest,
                const struct bench_case *next) {
    static struct bench_case both; /* too large for a stack */
    both = *widest;
    bool joins = takes_turns(next);
    /* Cases may differ in their number of jobs: an idle point of a curve has no load. */
    for (int j = 0; j < next->job_count && joins; j++) {
        if (j < widest->job_count) {
            joins = widen(&both.jobs[j], &next->jobs[j]);
        } else {
            both.jobs[both.job_count++] = next->jobs[j];
        }
    }
    both.needed_bytes = 0;
    for (const struct job *job = both.jobs; job < both.jobs + both.job_count && joins; job++) {
        both.needed_bytes += array_bytes(job) * array_count(job->kernel);
    }
    /* One may have the most arrays and the other the longest. Nobody asked for that much memory. */
    const bool grows = both.needed_bytes > MAX(widest->needed_bytes, next->needed_bytes);
    if (!joins || (grows && !leaves_room(platform, &both))) {
        return false;
    }
    *widest = both;
    return true;
}

void share_buffers(struct bench_case *bench, const struct bench_case *widest) {
    for (int j = 0; j < bench->job_count; j++) {
        bench->jobs[j].least_buffer_bytes = widest->jobs[j].least_buffer_bytes;
    }
}

void copy_case(struct bench_case *to, const struct bench_case *from) {
    *to = *from;
    for (struct job *job = to->jobs; job < to->jobs + to->job_count; job++) {
        job->twin = job->twin != NULL ? &to->jobs[job->twin - from->jobs] : NULL;
        job->partner = job->partner != NULL ? &to->jobs[job->partner - from->jobs] : NULL;
    }
}
