/* The runtime's calls for streams and events. */
#include "streams.h"

#include "graphs.h"
#include "ipc.h"
#include "stats.h"

enum { MAX_EVENTS = 1024 };

static struct CUevent_st events[MAX_EVENTS];

bool event_is_live(cudaEvent_t event) {
    const bool live = (uintptr_t)event - (uintptr_t)events < sizeof events && event->live;
    if (live) {
        ipc_check_event(event);
    }
    return live;
}

static cudaError_t create_stream(cudaStream_t *stream, unsigned flags) {
    if (flags > cudaStreamNonBlocking) {
        return cudaErrorInvalidValue;
    }
    *stream = queue_create(sim_current_gpu(), flags != cudaStreamNonBlocking);
    sim_held.streams++;
    return cudaSuccess;
}

static cudaError_t synchronize_stream(struct CUstream_st *stream) {
    if (stream == NULL) {
        return cudaErrorInvalidResourceHandle;
    }
    if (stream->capture != NULL) {
        return graph_invalidate(stream->capture, cudaErrorStreamCaptureUnsupported);
    }
    /* An empty operation takes on the default stream's implicit dependencies. */
    queue_wait(queue_push(stream, &(struct operation){.kind = OPERATION_WAIT}));
    return cudaSuccess;
}

static cudaError_t destroy_stream(cudaStream_t stream) {
    if (stream == NULL || queue_find(stream) == NULL) {
        return cudaErrorInvalidResourceHandle;
    }
    queue_wait(queue_end(stream));
    stream->live = false;
    sim_held.streams--;
    return cudaSuccess;
}

cudaError_t stream_wait_for_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags) {
    if (stream == NULL || !event_is_live(event)) {
        return cudaErrorInvalidResourceHandle;
    }
    if (flags > (stream->capture != NULL ? cudaEventWaitExternal : cudaEventWaitDefault)) {
        return cudaErrorInvalidValue;
    }
    if (stream->capture != NULL) {
        queue_push(stream, &(struct operation){.kind = OPERATION_WAIT, .event = event});
        return flags == cudaEventWaitExternal
                   ? cudaSuccess
                   : graph_invalidate(stream->capture, cudaErrorStreamCaptureIsolation);
    }
    queue_push(stream, &(struct operation){.kind = OPERATION_WAIT, .awaited = event->recorded});
    return cudaSuccess;
}

cudaError_t event_create(cudaEvent_t *event, unsigned flags) {
    static int turn;
    const bool timed = (flags & cudaEventDisableTiming) == 0;
    const bool interprocess = (flags & cudaEventInterprocess) != 0;
    if (interprocess && timed) {
        return cudaErrorInvalidValue;
    }
    if (++sim_held.events > MAX_EVENTS) {
        sim_violation("more than %d events", MAX_EVENTS);
    }
    do {
        turn = (turn + 1) % MAX_EVENTS;
    } while (events[turn].live);
    *event = &events[turn];
    **event = (struct CUevent_st){
        .live = true, .timed = timed, .interprocess = interprocess, .gpu = sim_current_gpu()};
    return cudaSuccess;
}

static cudaError_t destroy_event(cudaEvent_t event) {
    if (!event_is_live(event)) {
        return cudaErrorInvalidResourceHandle;
    }
    ipc_release_event(event);
    event->live = false;
    sim_held.events--;
    return cudaSuccess;
}

cudaError_t stream_record_event(struct CUstream_st *stream, cudaEvent_t event, unsigned flags) {
    if (stream == NULL || !event_is_live(event) || event->gpu != stream->gpu) {
        return cudaErrorInvalidResourceHandle;
    }
    const bool captured = stream->capture != NULL;
    if (flags > (captured ? cudaEventRecordExternal : cudaEventRecordDefault)) {
        return cudaErrorInvalidValue;
    }
    if (captured && flags != cudaEventRecordExternal) {
        sim_violation("an event that a capture records has no time, unless it is external");
    }
    const struct mark mark =
        queue_push(stream, &(struct operation){.kind = OPERATION_RECORD, .event = event});
    if (!captured) {
        event->recorded = mark;
        event->polled = false;
    }
    /* Another process cannot run this one's queues, so what it may wait for happens now. */
    if (event->interprocess) {
        queue_require_open_gates();
        queue_run_ahead(mark);
    }
    return cudaSuccess;
}

static cudaError_t synchronize_event(cudaEvent_t event) {
    if (!event_is_live(event)) {
        return cudaErrorInvalidResourceHandle;
    }
    queue_wait(event->recorded);
    return cudaSuccess;
}

/* The first poll finds work still running and the second finds it done, so that a polling loop
 * takes both of its paths. */
static cudaError_t query_event(cudaEvent_t event) {
    if (event_is_live(event) && !queue_reached(event->recorded) &&
        (!event->polled || queue_is_gated(event->recorded))) {
        event->polled = true;
        return cudaErrorNotReady;
    }
    return synchronize_event(event);
}

static bool has_time(cudaEvent_t event) {
    return event_is_live(event) && event->timed && event->recorded.stream != NULL;
}

static cudaError_t subtract_events(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    if (!has_time(start) || !has_time(end) || start->gpu != end->gpu) {
        return cudaErrorInvalidResourceHandle;
    }
    if (!queue_reached(start->recorded) || !queue_reached(end->recorded)) {
        return cudaErrorNotReady;
    }
    *milliseconds = (float)((end->time - start->time) * 1e3);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    return SIM_CALL(create_stream(pStream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return SIM_CALL(destroy_stream(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return SIM_CALL(synchronize_stream(queue_find(stream)));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags) {
    return SIM_CALL(stream_wait_for_event(queue_find(stream), event, flags));
}

cudaError_t cudaDeviceSynchronize(void) {
    return SIM_CALL((queue_wait_for_gpu(sim_current_gpu()), cudaSuccess));
}

cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return SIM_CALL(event_create(event, cudaEventDefault));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags) {
    return SIM_CALL(event_create(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return SIM_CALL(destroy_event(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return SIM_CALL(stream_record_event(queue_find(stream), event, cudaEventRecordDefault));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned int flags) {
    return SIM_CALL(stream_record_event(queue_find(stream), event, flags));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return SIM_CALL(synchronize_event(event));
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return SIM_CALL(query_event(event));
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    return SIM_CALL(subtract_events(ms, start, end));
}
