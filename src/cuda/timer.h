/* Times work on one or more CUDA streams with events, behind a gate that keeps launch cost out.
 *
 *     timer_arm;  queue up to GATED_LAUNCHES;  timer_open;  queue the rest;  timer_read
 *
 * Run every kernel once before gating it: loading one behind the gate would stall. */
#ifndef POLYSTREAM_TIMER_H
#define POLYSTREAM_TIMER_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { GATED_LAUNCHES = 32 };

/* One stream and its events. The first lane of a group leads: the others start on its event. */
struct lane {
    int device;
    cudaStream_t stream;
    cudaEvent_t start, end, all_done;
    struct gpu_gate *gate;
    bool ended;
    double seconds; /* set by timer_read */
};

cudaError_t lane_create(struct lane *lane, int device);
void lane_destroy(struct lane *lane);

/* False once a gate has expired. */
bool timer_can_gate(void);
/* With `gated`, nothing queued afterwards starts before timer_open. */
cudaError_t timer_arm(struct lane *const *lanes, int count, bool gated);
void timer_open(struct lane *const *lanes);
/* Marks the end of a lane's work. Best called as soon as that work is queued; timer_read does it
 * for the lanes that are left. */
cudaError_t timer_end(struct lane *lane);
/* Waits for all lanes. `interval` is from the first start to the last end, in seconds. If the gate
 * expired (a profiler or CUDA_LAUNCH_BLOCKING holds launches back) it is NaN: take the sample
 * again, which will be ungated like all later ones. */
cudaError_t timer_read(struct lane *const *lanes, int count, double *interval);

#ifdef __cplusplus
}
#endif

#endif
