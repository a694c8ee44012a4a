/* The runtime's calls that capture, instantiate and launch graphs. */
#include "graphs.h"

#include "allocations.h"
#include "faults.h"
#include "launch.h"
#include "stats.h"
#include "streams.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_GRAPHS = 512 };

struct CUgraph_st {
    bool live, executable, uploaded, invalidated, relaxed;
    int gpu;
    pthread_t thread; /* that began the capture */
    struct operation *nodes;
    size_t count, room;
};

static struct CUgraph_st graphs[MAX_GRAPHS];
static _Thread_local int strict_captures;

static struct CUgraph_st *create(int gpu) {
    static int turn;
    if (++sim_held.graphs > MAX_GRAPHS) {
        sim_violation("more than %d graphs", MAX_GRAPHS);
    }
    do {
        turn = (turn + 1) % MAX_GRAPHS;
    } while (graphs[turn].live);
    graphs[turn] = (struct CUgraph_st){.live = true, .gpu = gpu, .thread = pthread_self()};
    return &graphs[turn];
}

/* NULL for a bad handle. */
static struct CUgraph_st *find(void *handle, bool executable) {
    struct CUgraph_st *graph = handle;
    const bool known = (uintptr_t)handle - (uintptr_t)graphs < sizeof graphs;
    return known && graph->live && graph->executable == executable ? graph : NULL;
}

static cudaError_t destroy(struct CUgraph_st *graph) {
    if (graph == NULL) {
        return cudaErrorInvalidValue;
    }
    free(graph->nodes);
    graph->live = false;
    sim_held.graphs--;
    return cudaSuccess;
}

void graph_capture(struct CUgraph_st *graph, const struct operation *operation) {
    if (operation->kind == OPERATION_KERNEL && operation->launch.is_dependent &&
        (graph->count == 0 || graph->nodes[graph->count - 1].kind != OPERATION_KERNEL)) {
        sim_violation("a dependent launch in a graph does not follow a kernel");
    }
    if (graph->count == graph->room) {
        graph->room = 2 * graph->room + 8;
        struct operation *grown = realloc(graph->nodes, graph->room * sizeof *grown);
        if (grown == NULL) {
            sim_violation("the host has no memory for a graph");
        }
        graph->nodes = grown;
    }
    graph->nodes[graph->count++] = *operation;
}

cudaError_t graph_invalidate(struct CUgraph_st *graph, cudaError_t error) {
    graph->invalidated = true;
    return error;
}

void graph_require_no_capture(void) {
    if (strict_captures > 0) {
        sim_violation("%s may synchronize, and its thread is capturing a graph", sim_call_name());
    }
}

static cudaError_t begin_capture(cudaStream_t handle, enum cudaStreamCaptureMode mode) {
    struct CUstream_st *stream = queue_find(handle);
    if (stream == NULL || mode > cudaStreamCaptureModeRelaxed) {
        return cudaErrorInvalidValue;
    }
    if (handle == NULL || stream->capture != NULL) {
        return handle == NULL ? cudaErrorStreamCaptureUnsupported : cudaErrorIllegalState;
    }
    stream->capture = create(stream->gpu);
    stream->capture->relaxed = mode == cudaStreamCaptureModeRelaxed;
    strict_captures += !stream->capture->relaxed;
    return cudaSuccess;
}

static cudaError_t end_capture(struct CUstream_st *stream, cudaGraph_t *graph) {
    if (stream == NULL || stream->capture == NULL) {
        return stream == NULL ? cudaErrorInvalidValue : cudaErrorIllegalState;
    }
    struct CUgraph_st *captured = stream->capture;
    if (!captured->relaxed && !pthread_equal(captured->thread, pthread_self())) {
        return cudaErrorStreamCaptureWrongThread;
    }
    strict_captures -= !captured->relaxed;
    stream->capture = NULL;
    *graph = captured->invalidated ? NULL : captured;
    if (captured->invalidated) {
        (void)destroy(captured);
        return cudaErrorStreamCaptureInvalidated;
    }
    return cudaSuccess;
}

static cudaError_t instantiate(cudaGraphExec_t *executable, const struct CUgraph_st *graph,
                               unsigned long long flags) {
    if (graph == NULL || flags != 0) {
        return cudaErrorInvalidValue;
    }
    queue_require_open_gates();
    struct CUgraph_st *copy = create(graph->gpu);
    copy->executable = true;
    for (size_t i = 0; i < graph->count; i++) {
        graph_capture(copy, &graph->nodes[i]);
    }
    queue_charge_host(graph->count);
    sim_stats.graphs_built++;
    *executable = (cudaGraphExec_t)copy;
    return cudaSuccess;
}

static cudaError_t upload(struct CUgraph_st *graph, const struct CUstream_st *stream) {
    if (graph == NULL || stream == NULL || stream->gpu != graph->gpu) {
        return cudaErrorInvalidValue;
    }
    if (stream->capture != NULL) {
        return graph_invalidate(stream->capture, cudaErrorStreamCaptureUnsupported);
    }
    queue_charge_host(graph->uploaded ? 1 : graph->count);
    graph->uploaded = true;
    return cudaSuccess;
}

static void replay(struct CUstream_st *stream, const struct operation *node) {
    if (node->kind == OPERATION_KERNEL) {
        launch_push(stream, node);
    } else if (node->kind == OPERATION_TRANSFER) {
        if (address_is_stray(node->transfer.to) || address_is_stray(node->transfer.from)) {
            sim_violation("a graph copies memory that was freed");
        }
        queue_push(stream, node);
    } else if ((node->kind == OPERATION_WAIT ? stream_wait_for_event : stream_record_event)(
                   stream, node->event, 0) != cudaSuccess) {
        sim_violation("a graph uses an event that was destroyed");
    }
}

/* A graph that was not uploaded is, by its first launch. */
static cudaError_t launch(struct CUgraph_st *graph, struct CUstream_st *stream) {
    const cudaError_t status = upload(graph, stream);
    if (status != cudaSuccess) {
        return status;
    }
    size_t work_nodes = 0;
    for (size_t i = 0; i < graph->count; i++) {
        work_nodes += graph->nodes[i].run != NULL;
    }
    const size_t dropped = fault_drops_one(FAULT_DROP_NODE, graph->gpu, work_nodes);
    for (size_t i = 0, work = 0; i < graph->count; i++) {
        if (graph->nodes[i].run == NULL || work++ != dropped) {
            replay(stream, &graph->nodes[i]);
        }
    }
    sim_stats.graph_launches++;
    sim_stats.graph_event_nodes += graph->count - work_nodes;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
    return SIM_CALL(begin_capture(stream, mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    return SIM_CALL(end_capture(queue_find(stream), pGraph));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    return SIM_CALL(instantiate(pGraphExec, find(graph, false), flags));
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return SIM_CALL(upload(find(graphExec, true), queue_find(stream)));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    return SIM_CALL(launch(find(graphExec, true), queue_find(stream)));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    return SIM_CALL(destroy(find(graph, false)));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    return SIM_CALL(destroy(find(graphExec, true)));
}
