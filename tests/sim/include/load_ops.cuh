// Stands in for src/cuda/device/load_ops.cuh. Blocks run one after another, so block 0 runs the
// whole chase first, and each later block then loads for as long as that took on its own clock.
#pragma once

#include "device_ops.cuh"
#include "sim_load.h"

DEVICE uint64_t clock_ns() {
    return sim_load_clock_ns();
}

DEVICE unsigned sm_number() {
    return sim_sm_number();
}

DEVICE load_role choose_role(gpu_tally *tally) {
    sim_start_block(tally);
    uncharged(&tally->chaser_mark) = 1;
    return blockIdx.x == 0 ? ROLE_CHASE : sm_number() == 0 ? ROLE_IDLE : ROLE_LOAD;
}

DEVICE uint64_t take_ticket(gpu_tally *tally, uint64_t due_ns, uint64_t end) {
    return sim_take_ticket(reinterpret_cast<gpu_tally *>(&uncharged(&tally->sums[0])), due_ns, end);
}

DEVICE void end_chase(gpu_tally *tally, uint64_t chase_ns) {
    uncharged(&tally->chase_ns) = chase_ns;
}

DEVICE bool chase_has_ended(gpu_tally *tally) {
    return clock_ns() >= uncharged(&tally->chase_ns);
}
