/* The kernels of cuda_stream.cu, and their state on each GPU. */
#pragma once

#include "runtime.h"

#include "cuda/kernel_args.h"

enum { NOT_A_HELPER = -1 };

struct kernel {
    const void *function;
    const char *name;
    int helper;
    bool sums;
    size_t element_bytes, static_shared_bytes;
    bool loaded[MAX_GPUS];
    size_t dynamic_shared_limit[MAX_GPUS];
};

/* Loads it on the current GPU if need be. NULL if it is no kernel. */
struct kernel *kernel_load(const void *function);
