#include "cpu/pacer.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* A thread is throttled by pausing between chunks. Short chunks make a smooth load, but only long
 * ones come near the unthrottled rate, so their length grows with the share that is asked for. */
static const uint64_t shortest_chunk = 4 * KIB;
static const uint64_t longest_chunk = 256 * KIB;

struct load *load_open(const struct job *job) {
    const size_t bytes = sizeof(struct load) + job->processor.threads * sizeof(struct load_thread);
    struct load *load = aligned_alloc(_Alignof(struct load), bytes);
    return load != NULL ? memset(load, 0, bytes) : NULL;
}

static uint64_t share_length(const struct workload *workload, int thread) {
    return workload->division.shares[thread].span.count;
}

void load_prepare(struct load *load, const struct workload *workload) {
    load->stop = false;
    load->started = load->ended = 0;
    load->last_pass = 0;
    for (int i = 0; i < workload->division.count; i++) {
        struct load_thread *thread = &load->thread[i];
        thread->position = workload->sample->task->evidence.progress > 0 ? thread->position : 0;
        load->last_pass =
            MAX(load->last_pass, divide_up(thread->position, share_length(workload, i)));
    }
}

static bool is_unthrottled(const struct sample_request *request) {
    return request->mode == RUN_AS_LOAD && request->pace == 0;
}

static uint64_t chunk_elements(const struct sample *sample) {
    const struct job *job = sample->task->job;
    const double share = sample->request.pace > 0 ? (double)job->asked[AXIS_LOAD_PERCENT] / 100 : 1;
    const uint64_t bytes =
        round_up((uint64_t)(share * share * (double)longest_chunk), shortest_chunk);
    return bytes / job->element_bytes;
}

/* One thread in one sample. */
struct pacer {
    const struct load *load;
    uint64_t position, end, share_length, chunk;
    double due, seconds_each; /* of the next chunk, and for each element */
};

/* Spinning on the clock makes no memory traffic. */
static bool next_chunk(struct span *chunk, void *context) {
    struct pacer *pacer = context;
    do {
        if (pacer->load->stop || pacer->position == pacer->end) {
            return false;
        }
    } while (now_seconds() < pacer->due);
    chunk->first = pacer->position % pacer->share_length;
    chunk->count = MIN(pacer->chunk, pacer->share_length - chunk->first);
    pacer->position += chunk->count;
    pacer->due += pacer->seconds_each * (double)chunk->count;
    return true;
}

double load_run(struct load *load, struct workload *workload, const struct member *member) {
    const struct sample_request *request = &workload->sample->request;
    struct load_thread *thread = &load->thread[member->index];
    struct pacer pacer = {.load = load,
                          .position = thread->position,
                          .end = UINT64_MAX,
                          .share_length = share_length(workload, member->index),
                          .chunk = chunk_elements(workload->sample)};
    if (request->mode == FINISH_LOAD) {
        pacer.end = load->last_pass * pacer.share_length;
    }
    /* Cores differ, so each keeps to the asked share of its own unthrottled speed. */
    if (request->pace > 0) {
        pacer.seconds_each =
            load->unthrottled / request->pace / (double)MAX(thread->unthrottled, pacer.chunk);
    }
    /* Threads take their turns at different moments, or all their chunks would be one burst. */
    pacer.due =
        now_seconds() + pacer.seconds_each * (double)pacer.chunk * member->index / member->count;
    load->started++;
    const double sum = workload_run_chunks(workload, member, next_chunk, &pacer);
    load->ended++;
    thread->unthrottled += is_unthrottled(request) ? pacer.position - thread->position : 0;
    thread->position = pacer.position;
    return sum;
}

void load_finish(struct load *load, const struct workload *workload, struct sample_result *result) {
    const struct sample_request *request = &workload->sample->request;
    result->progress = (double)workload->granules_done / (double)workload->granules_wanted;
    result->passes = request->mode == FINISH_LOAD ? load->last_pass : 0;
    result->left_early = load->left_early;
    load->unthrottled += is_unthrottled(request) ? result->progress : 0;
}

void load_await(struct load *load, int threads) {
    while (load->started < threads) {
        (void)sched_yield();
    }
}

void load_stop(struct load *load) {
    load->left_early = load->ended > 0;
    load->stop = true;
}
