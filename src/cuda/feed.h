/* Feeds the streams of a case's GPU jobs with their launches or copies. */
#ifndef POLYSTREAM_FEED_H
#define POLYSTREAM_FEED_H

#include "cuda/launch.h"
#include "cuda/timer.h"

#include <pthread.h>

/* One stream's work. A job has one, except that a split memcpy has one per part. */
struct feed {
    struct lane lane;
    const struct job *job;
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

/* Queues up to `rounds` more calls on each feed, in turn. */
bool feed_in_turn(struct feed *const *feeds, int count, uint32_t rounds, struct error *error);
/* Queues everything, each feed from a thread of its own; feed_join waits for the threads. */
bool feed_from_threads(struct feed *const *feeds, int count, struct error *error);
bool feed_join(struct feed *const *feeds, int count, struct error *error);

#endif
