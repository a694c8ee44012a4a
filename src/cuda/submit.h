/* Queues the launches or copies of a case's GPU jobs on their streams. */
#pragma once

#include "cuda/launch.h"
#include "cuda/timer.h"

#include <pthread.h>

/* One stream's work. A job has one, except that a split memcpy has one per part. */
struct submission {
    struct stream_timer timer;
    const struct sample *sample;
    struct launch *launch; /* NULL for a memcpy */
    int part;
    uint32_t wanted, queued;
    struct error error;
    pthread_t thread;
    bool has_thread;
};

/* Calls about pageable or migrating memory may block the host, which must never happen behind the
 * gate, nor hold up another job. */
bool may_block(const struct job *job);

/* Queues up to `rounds` more calls on each submission, in turn. */
bool submit_in_turn(struct submission *const *work, int count, uint32_t rounds,
                    struct error *error);
/* Queues everything, each submission from a thread of its own; join_submitters waits for the
 * threads. */
bool submit_from_threads(struct submission *const *work, int count, struct error *error);
bool join_submitters(struct submission *const *work, int count, struct error *error);
