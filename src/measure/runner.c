#include "measure/runner.h"

#include <math.h>

/* The jobs of one executor. */
struct crew {
    struct job *jobs[MAX_JOBS];
    int count;
    bool prepared;
};

/* GPUs first: starting them returns at once, and starting the CPU does not. */
enum { GPU_CREW, CPU_CREW, CREWS };

static bool prepare(const struct run_group *group, struct crew *crews, struct error *error) {
    for (int j = 0; j < group->count; j++) {
        struct job *job = group->jobs[j];
        job->run.sum = 0;
        job->run.chase_end = NULL;
        if (!reset_for_run(job, group->evidence[j], error)) {
            return false;
        }
        struct crew *crew = &crews[is_gpu(job->on) ? GPU_CREW : CPU_CREW];
        crew->jobs[crew->count++] = job;
    }
    for (struct crew *crew = crews; crew < crews + CREWS; crew++) {
        if (crew->count > 0 && !crew->jobs[0]->executor->prepare(crew->jobs, crew->count, error)) {
            return false;
        }
        crew->prepared = crew->count > 0;
    }
    return true;
}

static bool run_once(const struct run_group *group, bool wait, double *interval,
                     struct error *error) {
    struct crew crews[CREWS] = {0};
    bool ok = prepare(group, crews, error);
    if (wait) {
        group->wait_for_others();
    }
    const double host_start = now_seconds();
    for (struct crew *crew = crews; crew < crews + CREWS && ok; crew++) {
        ok = !crew->prepared || crew->jobs[0]->executor->start(crew->jobs, crew->count, error);
    }
    for (int j = 0; j < group->count && ok && group->telemetry != NULL; j++) {
        if (group->jobs[j]->executor->observe != NULL) {
            group->jobs[j]->executor->observe(group->jobs[j], &group->telemetry[j]);
        }
    }
    double intervals[CREWS] = {0};
    for (int i = 0; i < CREWS; i++) {
        struct error later;
        if (crews[i].prepared &&
            !crews[i].jobs[0]->executor->finish(crews[i].jobs, crews[i].count, &intervals[i],
                                                ok ? error : &later)) {
            ok = false;
        }
    }
    const double host_end = now_seconds();
    if (group->window != NULL) {
        *group->window = (struct window){host_start, host_end};
    }
    /* No device's clock sees both kinds of job. */
    const bool mixed = crews[GPU_CREW].count > 0 && crews[CPU_CREW].count > 0;
    *interval = intervals[GPU_CREW] + intervals[CPU_CREW];
    if (mixed && !isnan(*interval)) {
        *interval = fmax(host_end - host_start, intervals[GPU_CREW]);
    }
    for (int j = 0; j < group->count && ok; j++) {
        ok = check_run(group->jobs[j], group->evidence[j], error);
    }
    return ok;
}

bool run_together(const struct run_group *group, double *interval, struct error *error) {
    return run_once(group, group->wait_for_others != NULL, interval, error) &&
           (!isnan(*interval) || run_once(group, false, interval, error));
}

uint32_t allowed_passes(const struct job *job, double wanted) {
    if (moves_pages(job)) {
        return 1;
    }
    const uint32_t passes = (uint32_t)fmax(1, fmin(round(wanted), job->max_passes));
    /* An even number of sign flips would leave `update` where it began. */
    return job->kernel->shape == SHAPE_UPDATE ? (MIN(passes, MAX_UPDATE_PASSES) - 1) | 1 : passes;
}

/* Long enough to hide the start and the end of a run, short enough to have many. */
double sample_seconds(const struct job *job, double pass_seconds) {
    const double shortest = job->kernel->shape == SHAPE_LATENCY ? 5e-3 : 1e-3;
    return fmax(fmax(shortest, pass_seconds), fmin(8 * pass_seconds, 10e-3));
}

bool time_one_pass(const struct run_group *group, double *seconds, struct error *error) {
    uint32_t passes = 1;
    for (bool cold = true;; cold = false) {
        for (int j = 0; j < group->count; j++) {
            group->jobs[j]->run = (struct run){.passes = passes, .slices = 1};
        }
        double interval = 0;
        if (!run_together(group, &interval, error)) {
            return false;
        }
        *seconds = fmax(interval, 1e-9) / passes;
        const uint32_t more = allowed_passes(group->jobs[0], 0.5e-3 / *seconds);
        /* A short first run is mostly page faults and cold caches. */
        if (more <= 2 * (uint64_t)passes && (!cold || interval > 50e-3)) {
            return true;
        }
        passes = more;
    }
}
