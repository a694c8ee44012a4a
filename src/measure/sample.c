/* One timed sample of tasks that start together. */
#include "job/job.h"
#include "measure/measure.h"

#include <inttypes.h>
#include <math.h>

/* GPUs first: starting them returns at once, and starting the CPU does not. */
enum { GPU_BATCH, CPU_BATCH, BATCHES };

static const struct executor *executor_of(const struct batch *batch) {
    return batch->at[0]->task->job->executor;
}

/* Restores what a sample starts from. */
static bool reset(struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    sample->result = (struct sample_result){0};
    if (job->kernel->kind->reset != NULL && !job->kernel->kind->reset(sample, error)) {
        return false;
    }
    FOR_EACH_BUFFER(job, array, segment) {
        struct buffer *buffer = sample->task->array[array][segment];
        if (buffer->kind->send_home != NULL && !buffer->kind->send_home(buffer, job, error)) {
            return false;
        }
    }
    return true;
}

static bool check(struct sample *sample, struct error *error) {
    const struct job *job = sample->task->job;
    const enum sample_mode mode = sample->request.mode;
    const uint32_t passes = mode == RUN_PASSES ? sample->request.passes : sample->result.passes;
    if (mode == RUN_AS_LOAD && sample->result.left_early) {
        return FAULT(error, "the load on %s stopped before the chase had ended",
                     place_text(job->on).text);
    }
    if (mode == RUN_AS_LOAD && !(sample->result.progress > 0)) {
        return FAULT(error, "the load on %s did nothing while the chase ran",
                     place_text(job->on).text);
    }
    if (sample->result.passes != passes) {
        return FAULT(error, "%s ran %" PRIu64 " of %" PRIu32 " passes", place_text(job->on).text,
                     sample->result.passes, passes);
    }
    if (job->executor->complete != NULL && !job->executor->complete(sample, error)) {
        return false;
    }
    sample->task->evidence.passes += passes + sample->result.untimed_passes;
    sample->task->evidence.progress += sample->result.progress;
    sample->task->evidence.last_passes = passes + sample->result.untimed_passes;
    return job->kernel->kind->check_sample == NULL ||
           job->kernel->kind->check_sample(sample, error);
}

static bool try_sample(struct group *group, bool wait, struct timing *timing, struct error *error) {
    struct batch batches[BATCHES] = {0};
    bool prepared[BATCHES] = {0};
    bool ok = true;
    for (struct sample *sample = group->at; sample < group->at + group->count && ok; sample++) {
        struct batch *batch = &batches[is_gpu(sample->task->job->on) ? GPU_BATCH : CPU_BATCH];
        batch->at[batch->count++] = sample;
        ok = reset(sample, error);
    }
    /* Another rank's reset may need this one's GPU, which must not be waiting at its gate then. */
    if (wait) {
        answer_ranks();
    }
    for (int i = 0; i < BATCHES && ok; i++) {
        if (batches[i].count > 0) {
            ok = prepared[i] = executor_of(&batches[i])->prepare(&batches[i], error);
        }
    }
    if (wait) {
        group->wait_for_others();
    }
    timing->host_start = now_seconds();
    for (int i = 0; i < BATCHES && ok; i++) {
        ok = !prepared[i] || executor_of(&batches[i])->start(&batches[i], error);
    }
    for (int j = 0; j < group->count && ok && group->observers != NULL; j++) {
        const struct task *task = group->at[j].task;
        if (task->job->executor->observe != NULL) {
            task->job->executor->observe(task, &group->observers[j].telemetry);
        }
    }
    double intervals[BATCHES] = {0};
    for (int i = 0; i < BATCHES; i++) {
        struct error later;
        if (prepared[i] &&
            !executor_of(&batches[i])->finish(&batches[i], &intervals[i], ok ? error : &later)) {
            ok = false;
        }
    }
    timing->host_end = now_seconds();
    timing->interval = intervals[GPU_BATCH] + intervals[CPU_BATCH];
    /* No device's clock sees both kinds of job, so the host's times them together. */
    if (prepared[GPU_BATCH] && prepared[CPU_BATCH] && !isnan(timing->interval)) {
        timing->interval = fmax(timing->host_end - timing->host_start, intervals[GPU_BATCH]);
    }
    for (int j = 0; j < group->count && ok; j++) {
        ok = check(&group->at[j], error);
    }
    return ok;
}

bool take_sample(struct group *group, struct timing *timing, struct error *error) {
    return try_sample(group, group->wait_for_others != NULL, timing, error) &&
           (!isnan(timing->interval) || try_sample(group, false, timing, error));
}

double pass_seconds_of(const struct sample *sample) {
    return sample->result.seconds /
           (sample->request.mode == RUN_PASSES ? sample->request.passes : sample->result.progress);
}

uint32_t allowed_passes(const struct task *task, double wanted) {
    if (moves_pages(task->job)) {
        return 1;
    }
    const uint32_t passes = (uint32_t)fmax(1, fmin(round(wanted), task->max_passes));
    /* An even number of sign flips would leave `update` where it began. */
    return task->job->kernel->shape == SHAPE_UPDATE ? (MIN(passes, MAX_UPDATE_PASSES) - 1) | 1
                                                    : passes;
}

/* Long enough to hide a sample's start and end, short enough to have many. */
double sample_seconds(const struct job *job, double pass_seconds) {
    /* With no gate, the wait for the first launch is in the sample too. */
    const double shortest =
        job->kernel->kind->shortest_sample_seconds * (1 + launches_each_pass(job));
    return fmax(fmax(shortest, pass_seconds), fmin(8 * pass_seconds, 10e-3));
}
