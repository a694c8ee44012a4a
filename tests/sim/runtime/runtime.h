/* What every runtime call shares: one lock, the calling thread's device and error, violations.
 * Inside the simulator a GPU is its physical index; `device` is the caller's CUDA index. */
#pragma once

#include "../settings.h"

#include <cuda_runtime_api.h>

/* A place is a GPU or the host. */
enum { HOST = MAX_GPUS, PLACE_COUNT };

/* Evaluate `body` under the lock unless the runtime is unusable, and record its error.
 * SIM_CALL also needs a working context on the current device. */
#define SIM_QUERY(body) sim_leave(sim_enter(__func__, false) ? (body) : cudaSuccess)
#define SIM_CALL(body) sim_leave(sim_enter(__func__, true) ? (body) : cudaSuccess)

bool sim_enter(const char *call, bool needs_context);
cudaError_t sim_leave(cudaError_t status);

/* False if this thread already holds the lock. */
bool sim_lock(void);
void sim_unlock(void);

/* The runtime call in progress. */
const char *sim_call_name(void);
int sim_current_gpu(void);
bool sim_has_context(int gpu);

/* Breaks every context for good, as a fault in a kernel does. */
void sim_break(cudaError_t error);
bool sim_is_broken(void);

_Noreturn void sim_violation(const char *format, ...) __attribute__((format(printf, 1, 2)));
void sim_sleep(double seconds);
