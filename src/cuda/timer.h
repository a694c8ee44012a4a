/* Times work on one or more CUDA streams with events, behind a gate that keeps launch cost out.
 *
 *     timer_arm;  queue up to GATED_LAUNCHES;  timer_open;  queue the rest;  timer_read
 *
 * Run every kernel once before gating it: loading one behind the gate would stall.
 *
 * Put all untimed work in the default stream. On an H200 with driver 580, once plain launches have
 * changed between two streams some eight times, each node of any graph takes 0.18 us longer. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GATED_LAUNCHES = 32 };

/* One stream and its events. The first timer of a group leads: the others start on its event. */
struct stream_timer {
    int device;
    cudaStream_t stream;
    cudaEvent_t start, end, all_done;
    struct gpu_gate *gate;
    bool ended;
    double seconds; /* set by timer_read */
};

cudaError_t stream_timer_create(struct stream_timer *timer, int device);
void stream_timer_destroy(struct stream_timer *timer);

/* False once a gate has expired. */
bool timer_can_gate(void);
/* With `gated`, nothing queued afterwards starts before timer_open. */
cudaError_t timer_arm(struct stream_timer *const *timers, int count, bool gated);
void timer_open(struct stream_timer *const *timers);
/* Marks the end of a timer's work. Best called as soon as that work is queued; timer_read does it
 * for the timers that are left. */
cudaError_t timer_end(struct stream_timer *timer);
/* Waits for all timers. `interval` is from the first start to the last end, in seconds. If the gate
 * expired (a profiler or CUDA_LAUNCH_BLOCKING holds launches back) it is NaN: take the sample
 * again, which will be ungated like all later ones. */
cudaError_t timer_read(struct stream_timer *const *timers, int count, double *interval);

#ifdef __cplusplus
}
#endif
