#include "cuda/timer.h"

#include "cuda/kernel_args.h"

#include <math.h>

#define RETURN_ON_ERROR(call)              \
    do {                                   \
        const cudaError_t status = (call); \
        if (status != cudaSuccess) {       \
            return status;                 \
        }                                  \
    } while (0)

/* Well under any display watchdog. */
static const uint64_t gate_timeout_ns = 500000000;
static bool gate_works = true;

static cudaError_t launch_gate(const struct stream_timer *timer, cudaStream_t stream) {
    struct gpu_args args = {.hold = {timer->gate, gate_timeout_ns}};
    void *pointers[] = {&args};
    const dim3 one = {1, 1, 1};
    return cudaLaunchKernel(gpu_helper(HELPER_GATE), one, one, pointers, 0, stream);
}

cudaError_t stream_timer_create(struct stream_timer *timer, int device) {
    *timer = (struct stream_timer){.device = device};
    RETURN_ON_ERROR(cudaSetDevice(device));
    RETURN_ON_ERROR(cudaStreamCreateWithFlags(&timer->stream, cudaStreamNonBlocking));
    RETURN_ON_ERROR(cudaEventCreate(&timer->start));
    RETURN_ON_ERROR(cudaEventCreate(&timer->end));
    RETURN_ON_ERROR(cudaEventCreate(&timer->all_done));
    RETURN_ON_ERROR(cudaHostAlloc((void **)&timer->gate, sizeof *timer->gate, cudaHostAllocMapped));
    *timer->gate = (struct gpu_gate){.open = 1};
    RETURN_ON_ERROR(launch_gate(timer, NULL));
    return cudaStreamSynchronize(NULL);
}

void stream_timer_destroy(struct stream_timer *timer) {
    if (timer->stream == NULL) {
        return;
    }
    (void)cudaSetDevice(timer->device);
    if (timer->gate != NULL) {
        timer->gate->open = 1;
        (void)cudaStreamSynchronize(timer->stream);
        (void)cudaFreeHost(timer->gate);
    }
    const cudaEvent_t events[] = {timer->start, timer->end, timer->all_done};
    for (int i = 0; i < 3 && events[i] != NULL; i++) {
        (void)cudaEventDestroy(events[i]);
    }
    (void)cudaStreamDestroy(timer->stream);
    *timer = (struct stream_timer){0};
}

bool timer_can_gate(void) {
    return gate_works;
}

cudaError_t timer_arm(struct stream_timer *const *timers, int count, bool gated) {
    struct stream_timer *leader = timers[0];
    RETURN_ON_ERROR(cudaSetDevice(leader->device));
    leader->gate->expired = 0;
    if (gated && gate_works) {
        leader->gate->open = 0;
        RETURN_ON_ERROR(launch_gate(leader, leader->stream));
    }
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(cudaSetDevice(timers[i]->device));
        if (i > 0) {
            RETURN_ON_ERROR(cudaStreamWaitEvent(timers[i]->stream, leader->start, 0));
        }
        RETURN_ON_ERROR(cudaEventRecord(timers[i]->start, timers[i]->stream));
        timers[i]->ended = false;
    }
    return cudaSuccess;
}

void timer_open(struct stream_timer *const *timers) {
    timers[0]->gate->open = 1;
}

cudaError_t timer_end(struct stream_timer *timer) {
    if (timer->ended) {
        return cudaSuccess;
    }
    timer->ended = true;
    RETURN_ON_ERROR(cudaSetDevice(timer->device));
    return cudaEventRecord(timer->end, timer->stream);
}

static cudaError_t seconds_between(cudaEvent_t start, cudaEvent_t end, double *seconds) {
    float milliseconds = 0;
    RETURN_ON_ERROR(cudaEventSynchronize(end));
    RETURN_ON_ERROR(cudaEventElapsedTime(&milliseconds, start, end));
    *seconds = milliseconds * 1e-3;
    return cudaSuccess;
}

cudaError_t timer_read(struct stream_timer *const *timers, int count, double *interval) {
    struct stream_timer *leader = timers[0];
    timer_open(timers);
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(timer_end(timers[i]));
    }
    /* Events of two devices cannot be subtracted, so the leader waits for everyone's end. */
    RETURN_ON_ERROR(cudaSetDevice(leader->device));
    for (int i = 1; i < count; i++) {
        RETURN_ON_ERROR(cudaStreamWaitEvent(leader->stream, timers[i]->end, 0));
    }
    if (count > 1) {
        RETURN_ON_ERROR(cudaEventRecord(leader->all_done, leader->stream));
    }
    RETURN_ON_ERROR(
        seconds_between(leader->start, count > 1 ? leader->all_done : leader->end, interval));
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(seconds_between(timers[i]->start, timers[i]->end, &timers[i]->seconds));
    }
    if (leader->gate->expired != 0) {
        gate_works = false;
        *interval = NAN;
    }
    return cudaSuccess;
}
