/* --launch graph: a stream's work for one sample, captured once and launched with one call.
 *
 *     graph_begin;  queue the work on the timer's stream;  graph_end;  graph_launch, many times */
#pragma once

#include "cuda/timer.h"
#include "job/job.h"

struct graph {
    cudaGraphExec_t executable; /* NULL if there is none */
    cudaEvent_t common_start;   /* of a join; NULL if the graph runs alone */
};

/* The graph is empty. In a join, a wait node holds the graph for the common start, and a record
 * node marks its end. A lone graph has neither, since the driver launches a plain chain of kernels
 * fastest. */
bool graph_begin(struct graph *graph, const struct stream_timer *timer, cudaEvent_t common_start,
                 struct error *error);
/* Follows every successful `graph_begin`. Unless the work was `queued`, it only ends the capture,
 * and leaves the error alone. */
bool graph_end(struct graph *graph, const struct stream_timer *timer, bool queued,
               struct error *error);
cudaError_t graph_launch(const struct graph *graph, struct stream_timer *timer);
void graph_destroy(struct graph *graph);
