#include "cuda/graph.h"

#include "cuda/runtime.h"

static const char *const doing = "building a graph";

/* Without the external flags, a capture takes an event for an edge between its own nodes. */
bool graph_begin(struct graph *graph, const struct stream_timer *timer, cudaEvent_t common_start,
                 struct error *error) {
    graph->common_start = common_start;
    if (!use_device(timer->device, error) ||
        !cuda_ok(cudaStreamBeginCapture(timer->stream, cudaStreamCaptureModeThreadLocal), doing,
                 error)) {
        return false;
    }
    return common_start == NULL ||
           cuda_ok(cudaStreamWaitEvent(timer->stream, common_start, cudaEventWaitExternal), doing,
                   error) ||
           graph_end(graph, timer, false, error);
}

bool graph_end(struct graph *graph, const struct stream_timer *timer, bool queued,
               struct error *error) {
    bool ok = queued &&
              (graph->common_start == NULL ||
               cuda_ok(cudaEventRecordWithFlags(timer->end, timer->stream, cudaEventRecordExternal),
                       doing, error));
    cudaGraph_t captured = NULL;
    const cudaError_t ended = cudaStreamEndCapture(timer->stream, &captured);
    /* A graph that is not uploaded would be in its first launch, inside the timing. */
    ok = ok && cuda_ok(ended, doing, error) &&
         cuda_ok(cudaGraphInstantiate(&graph->executable, captured, 0), doing, error) &&
         cuda_ok(cudaGraphUpload(graph->executable, timer->stream), doing, error) &&
         cuda_ok(cudaStreamSynchronize(timer->stream), doing, error);
    if (captured != NULL) {
        (void)cudaGraphDestroy(captured);
    }
    if (!ok) {
        graph_destroy(graph);
    }
    return ok;
}

cudaError_t graph_launch(const struct graph *graph, struct stream_timer *timer) {
    const cudaError_t status = cudaGraphLaunch(graph->executable, timer->stream);
    timer->ended = status == cudaSuccess && graph->common_start != NULL;
    return status;
}

void graph_destroy(struct graph *graph) {
    if (graph->executable != NULL) {
        (void)cudaGraphExecDestroy(graph->executable);
    }
    graph->executable = NULL;
}
