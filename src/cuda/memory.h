/* The kinds of memory that the CUDA runtime provides. */
#pragma once

#include "cuda/runtime.h"

extern const struct memory_kind device_memory, pinned_memory, managed_memory, borrowed_memory;

/* device_memory.c */
bool device_free_bytes(int gpu, uint64_t *bytes, struct error *error);
/* borrowed_memory.c. Answers a borrower's request. */
void lend_memory(void *message);
/* managed_memory.c. Keeps the driver from moving a task's pageable arrays to its GPU. */
bool hold_on_host(const struct task *task, struct error *error);

/* contents.c. Filling and comparing by a kernel on GPU `gpu`, at `gpu_data`. A chase's links are
 * addresses as at `data`. */
bool fill_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                 const struct chase *chase, struct error *error);
bool compare_on_gpu(int gpu, const struct buffer *buffer, const struct pattern *pattern,
                    struct comparison *comparison, struct error *error);
