/* How the CUDA runtime's errors become ours. */
#pragma once

#include "job/job.h"
#include "machine/gpu/properties.h"

/* True on cudaSuccess. `doing` completes "CUDA error while ...". */
bool cuda_ok(cudaError_t status, const char *doing, struct error *error);
/* The same for a call that only a busy or broken GPU refuses. */
bool gpu_usable(cudaError_t status, int gpu, struct error *error);
bool use_device(int index, struct error *error);

/* The GPU through which calls about a job's host memory go: its own, or any that works. */
int serving_gpu(const struct job *job);
