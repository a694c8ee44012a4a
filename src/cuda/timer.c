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

static cudaError_t launch_gate(const struct lane *lane) {
    struct gpu_args args = {.hold = {lane->gate, gate_timeout_ns}};
    void *pointers[] = {&args};
    const dim3 one = {1, 1, 1};
    return cudaLaunchKernel(gpu_helper(HELPER_GATE), one, one, pointers, 0, lane->stream);
}

cudaError_t lane_create(struct lane *lane, int device) {
    *lane = (struct lane){.device = device};
    RETURN_ON_ERROR(cudaSetDevice(device));
    RETURN_ON_ERROR(cudaStreamCreateWithFlags(&lane->stream, cudaStreamNonBlocking));
    RETURN_ON_ERROR(cudaEventCreate(&lane->start));
    RETURN_ON_ERROR(cudaEventCreate(&lane->end));
    RETURN_ON_ERROR(cudaEventCreate(&lane->all_done));
    RETURN_ON_ERROR(cudaHostAlloc((void **)&lane->gate, sizeof *lane->gate, cudaHostAllocMapped));
    *lane->gate = (struct gpu_gate){.open = 1};
    RETURN_ON_ERROR(launch_gate(lane));
    return cudaStreamSynchronize(lane->stream);
}

void lane_destroy(struct lane *lane) {
    if (lane->stream == NULL) {
        return;
    }
    (void)cudaSetDevice(lane->device);
    if (lane->gate != NULL) {
        lane->gate->open = 1;
        (void)cudaStreamSynchronize(lane->stream);
        (void)cudaFreeHost(lane->gate);
    }
    const cudaEvent_t events[] = {lane->start, lane->end, lane->all_done};
    for (int i = 0; i < 3 && events[i] != NULL; i++) {
        (void)cudaEventDestroy(events[i]);
    }
    (void)cudaStreamDestroy(lane->stream);
    *lane = (struct lane){0};
}

bool timer_can_gate(void) {
    return gate_works;
}

cudaError_t timer_arm(struct lane *const *lanes, int count, bool gated) {
    struct lane *leader = lanes[0];
    RETURN_ON_ERROR(cudaSetDevice(leader->device));
    leader->gate->expired = 0;
    if (gated && gate_works) {
        leader->gate->open = 0;
        RETURN_ON_ERROR(launch_gate(leader));
    }
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(cudaSetDevice(lanes[i]->device));
        if (i > 0) {
            RETURN_ON_ERROR(cudaStreamWaitEvent(lanes[i]->stream, leader->start, 0));
        }
        RETURN_ON_ERROR(cudaEventRecord(lanes[i]->start, lanes[i]->stream));
        lanes[i]->ended = false;
    }
    return cudaSuccess;
}

void timer_open(struct lane *const *lanes) {
    lanes[0]->gate->open = 1;
}

cudaError_t timer_end(struct lane *lane) {
    if (lane->ended) {
        return cudaSuccess;
    }
    lane->ended = true;
    RETURN_ON_ERROR(cudaSetDevice(lane->device));
    return cudaEventRecord(lane->end, lane->stream);
}

static cudaError_t seconds_between(cudaEvent_t start, cudaEvent_t end, double *seconds) {
    float milliseconds = 0;
    RETURN_ON_ERROR(cudaEventSynchronize(end));
    RETURN_ON_ERROR(cudaEventElapsedTime(&milliseconds, start, end));
    *seconds = milliseconds * 1e-3;
    return cudaSuccess;
}

cudaError_t timer_read(struct lane *const *lanes, int count, double *interval) {
    struct lane *leader = lanes[0];
    timer_open(lanes);
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(timer_end(lanes[i]));
    }
    /* Events of two devices cannot be subtracted, so the leader waits for everyone's end. */
    RETURN_ON_ERROR(cudaSetDevice(leader->device));
    for (int i = 1; i < count; i++) {
        RETURN_ON_ERROR(cudaStreamWaitEvent(leader->stream, lanes[i]->end, 0));
    }
    if (count > 1) {
        RETURN_ON_ERROR(cudaEventRecord(leader->all_done, leader->stream));
    }
    RETURN_ON_ERROR(
        seconds_between(leader->start, count > 1 ? leader->all_done : leader->end, interval));
    for (int i = 0; i < count; i++) {
        RETURN_ON_ERROR(seconds_between(lanes[i]->start, lanes[i]->end, &lanes[i]->seconds));
    }
    if (leader->gate->expired != 0) {
        gate_works = false;
        *interval = NAN;
    }
    return cudaSuccess;
}
