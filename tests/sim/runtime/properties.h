/* The limits of a simulated multiprocessor. */
#pragma once

#include <stddef.h>

enum {
    WARP_THREADS = 32,
    MAX_BLOCK_THREADS = 1024,
    MAX_SM_THREADS = 2048,
    MAX_SM_BLOCKS = 32,
    DEFAULT_BLOCK_SHARED_BYTES = 48 << 10,
    MAX_SM_SHARED_BYTES = 228 << 10,
};

size_t sm_shared_bytes(void);
size_t reserved_shared_bytes(void);
