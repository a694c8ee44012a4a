#include "cuda/submit.h"

#include "cuda/copies.h"
#include "cuda/runtime.h"

#include <sched.h>

void submission_destroy(struct submission *submission) {
    feeder_destroy(&submission->feeder);
    bounce_destroy(submission->bounce);
    stream_timer_destroy(&submission->timer);
    graph_destroy(&submission->graph);
    pieces_free(&submission->pieces);
}

bool may_block(const struct job *job) {
    const int64_t backend = job->asked[AXIS_BACKEND];
    if (job->processor.through_host) {
        return true;
    }
    if (backend == BACKEND_MANAGED) {
        return uses_copy_engine(job) ||
               (moves_pages(job) && job->asked[AXIS_MIGRATE] == MIGRATE_PREFETCH);
    }
    /* A copy blocks if either end is pageable, or if both are on the host. */
    for (int segment = 0; segment < job->segments && uses_copy_engine(job); segment++) {
        const int host_ends =
            !is_gpu(place_of(job, SIDE_FROM, segment)) + !is_gpu(place_of(job, SIDE_TO, segment));
        if (host_ends >= (backend == BACKEND_HOST ? 1 : 2)) {
            return true;
        }
    }
    return false;
}

/* Its GPU is current. */
static bool enqueue_pass(struct submission *submission, struct error *error) {
    cudaStream_t stream = submission->timer.stream;
    const uint32_t pass = submission->queued++;
    if (pass == 0 && submission->segment == 0 &&
        !prefetch_arrays(submission->sample->task, stream, error)) {
        return false;
    }
    if (submission->launch != NULL) {
        return cuda_ok(launch_enqueue(submission->launch, pass, stream), "launching the kernel",
                       error);
    }
    const struct copy copy = copy_of_pass(submission->sample, submission->segment, pass);
    if (submission->bounce != NULL) {
        return bounce_copy(submission->bounce, copy.to, copy.from, error);
    }
    return cuda_ok(submission->pieces.count > 0
                       ? pieces_enqueue(&submission->pieces, stream)
                       : cudaMemcpyAsync(copy.to, copy.from, copy.bytes, cudaMemcpyDefault, stream),
                   "starting the copy", error);
}

static bool enqueue_rest(struct submission *submission, struct error *error) {
    bool ok = true;
    while (ok && submission->queued < submission->wanted) {
        ok = enqueue_pass(submission, error);
    }
    return ok;
}

bool capture_sample(struct submission *submission, cudaEvent_t common_start, struct error *error) {
    const struct sample_request *request = &submission->sample->request;
    const struct graph_contents held = submission->in_graph;
    const struct graph_contents wanted = {submission->wanted, request->slice, request->slices,
                                          submission->launch != NULL &&
                                              submission->launch->shares_grid};
    struct graph *graph = &submission->graph;
    if (graph->executable != NULL && graph->common_start == common_start &&
        held.passes == wanted.passes && held.slice == wanted.slice &&
        held.slices == wanted.slices && held.shares_grid == wanted.shares_grid) {
        return true;
    }
    graph_destroy(graph);
    submission->in_graph = wanted;
    return wanted.passes == 0 ||
           (graph_begin(graph, &submission->timer, common_start, error) &&
            graph_end(graph, &submission->timer, enqueue_rest(submission, error), error));
}

static bool enqueue_next(struct submission *submission, struct error *error) {
    return use_device(submission->timer.device, error) && enqueue_pass(submission, error) &&
           (submission->queued < submission->wanted ||
            cuda_ok(timer_end(&submission->timer), "timing", error));
}

bool submit_in_turn(struct submission *const *work, int count, uint32_t rounds,
                    struct error *error) {
    bool busy = true;
    for (uint32_t round = 0; round < rounds && busy; round++) {
        busy = false;
        for (int i = 0; i < count; i++) {
            if (work[i]->queued < work[i]->wanted) {
                busy = true;
                if (!enqueue_next(work[i], error)) {
                    return false;
                }
            }
        }
    }
    return true;
}

bool submit_timed(struct submission *submission, struct error *error) {
    struct stream_timer *timer = &submission->timer;
    /* The clock runs before the first call does any work on the host. */
    const bool started = use_device(timer->device, error) &&
                         cuda_ok(cudaEventSynchronize(timer->start), "timing", error);
    submission->waking = false;
    if (!started) {
        return false;
    }
    if (submission->graph.executable != NULL) {
        submission->queued = submission->wanted;
        if (!cuda_ok(graph_launch(&submission->graph, timer), "launching the graph", error)) {
            return false;
        }
    }
    return enqueue_rest(submission, error) && cuda_ok(timer_end(timer), "timing", error);
}

static bool submit_from_thread(void *submission, struct error *error) {
    return submit_timed(submission, error);
}

bool create_submitters(struct submission *const *work, int count, struct error *error) {
    bool ok = true;
    for (int i = 0; i < count && ok; i++) {
        const struct job *job = work[i]->sample->task->job;
        work[i]->feeder.work = submit_from_thread;
        work[i]->feeder.argument = work[i];
        ok = feeder_create(&work[i]->feeder, job, pageable_node(job, work[i]->segment), error);
    }
    return ok;
}

void start_submitters(struct submission *const *work, int count) {
    for (int i = 0; i < count; i++) {
        work[i]->waking = true;
        feeder_start(&work[i]->feeder);
    }
}

void await_submitter(const struct submission *submission) {
    while (submission->waking) {
        (void)sched_yield();
    }
}

bool join_submitters(struct submission *const *work, int count, struct error *error) {
    bool ok = true;
    for (int i = 0; i < count; i++) {
        struct error own;
        if (!feeder_wait(&work[i]->feeder, &own) && (ok || error->cause == CAUSE_AFTER_CRASH)) {
            *error = own;
            ok = false;
        }
    }
    return ok;
}
