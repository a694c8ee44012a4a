/* Queues the launches or copies of a case's GPU jobs on their streams. */
#pragma once

#include "cuda/bounce.h"
#include "cuda/feeder.h"
#include "cuda/graph.h"
#include "cuda/launch.h"
#include "cuda/scattered.h"

#include <stdatomic.h>

/* One stream's work. A job has one, except that a split memcpy has one per segment. */
struct submission {
    struct stream_timer timer;
    const struct sample *sample;
    int segment;
    uint32_t wanted, queued;
    struct feeder feeder;
    atomic_bool waking; /* its feeder was started, and has yet to come to its first call */

    /* A pass is the first of these that it has, or else one call of the runtime's copy. */
    struct launch *launch;
    struct bounce *bounce;
    struct pieces pieces;

    struct graph graph;
    struct graph_contents {
        uint32_t passes, slice, slices;
        bool shares_grid;
    } in_graph;
};

void submission_destroy(struct submission *submission);

/* Calls about pageable or migrating memory may block the host, which must never happen behind the
 * gate, nor hold up another job, and cannot be captured in a graph. */
bool may_block(const struct job *job);

/* Captures the sample's work as a graph, unless the last one holds the same. `common_start` is the
 * event on which a join starts, or NULL. */
bool capture_sample(struct submission *submission, cudaEvent_t common_start, struct error *error);

/* Queues up to `rounds` more calls on each submission, in turn. */
bool submit_in_turn(struct submission *const *work, int count, uint32_t rounds,
                    struct error *error);
/* Waits for its timer to start, and then queues everything. */
bool submit_timed(struct submission *submission, struct error *error);
/* The same for each submission from a thread of its own, in three steps. Create the threads before
 * the timers start. */
bool create_submitters(struct submission *const *work, int count, struct error *error);
void start_submitters(struct submission *const *work, int count);
bool join_submitters(struct submission *const *work, int count, struct error *error);
/* Returns once its thread is queuing work, and at once if it has none. */
void await_submitter(const struct submission *submission);
