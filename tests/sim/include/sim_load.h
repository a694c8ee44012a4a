/* The clock and the tickets of the running block of a load kernel. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gpu_tally;

void sim_start_block(const struct gpu_tally *tally);
uint64_t sim_load_clock_ns(void);
unsigned sim_sm_number(void);
/* Thread 0 takes the block's tickets, and the other threads are given the same ones again. */
uint64_t sim_take_ticket(struct gpu_tally *tally, uint64_t due_ns, uint64_t end);

#ifdef __cplusplus
}
#endif
