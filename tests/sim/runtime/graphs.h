/* Graphs: chains of operations that one stream captured. */
#pragma once

#include "queue.h"

/* A wait or a record names its event, and binds to it at each launch. */
void graph_capture(struct CUgraph_st *graph, const struct operation *operation);
/* Spoils the capture, as a call that is not allowed in one does, and returns `error`. */
cudaError_t graph_invalidate(struct CUgraph_st *graph, cudaError_t error);
/* A violation if this thread is capturing, in any but the relaxed mode. */
void graph_require_no_capture(void);
