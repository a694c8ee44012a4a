/* What the CUDA runtime says of the visible GPUs. Valid after gpu_discover. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdbool.h>

const struct cudaDeviceProp *gpu_properties(int index);

/* Are both the toolkit and the driver at least this version, as 12080 for 12.8? */
bool has_cuda(int version);
