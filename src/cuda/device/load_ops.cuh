// How the blocks of a load share its work, and make way for the chase. Like device_ops.cuh, it has
// a stand-in in the simulator.
#ifndef POLYSTREAM_LOAD_OPS_CUH
#define POLYSTREAM_LOAD_OPS_CUH

#include "device_ops.cuh"

// The same on every SM. Before Hopper it steps about once a microsecond.
DEVICE uint64_t clock_ns() {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
    return now;
}

DEVICE unsigned sm_number() {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    return sm;
}

// Gives every thread of the block what thread 0 passes. All of them call it.
DEVICE uint64_t from_first_thread(uint64_t value) {
    __shared__ uint64_t shared;
    __syncthreads();
    if (threadIdx.x == 0) {
        shared = value;
    }
    __syncthreads();
    return shared;
}

// CUDA promises neither which SM a block gets nor in which order blocks start. So the first to come
// runs the chase, and those that find themselves on its SM do nothing.
DEVICE load_role choose_role(gpu_tally *tally) {
    load_role role = ROLE_LOAD;
    if (threadIdx.x == 0) {
        const unsigned long long mark = sm_number() + 1;
        const unsigned long long first = atomicCAS(&tally->chaser_mark, 0, mark);
        role = first == 0 ? ROLE_CHASE : first == mark ? ROLE_IDLE : ROLE_LOAD;
    }
    return static_cast<load_role>(from_first_thread(role));
}

// The block's next tile, not before `due_ns`. STOP_TICKET once the chase has ended, or `end` tiles
// have been taken.
DEVICE uint64_t take_ticket(gpu_tally *tally, uint64_t due_ns, uint64_t end) {
    // Hundreds of blocks polling one line without a pause would fill the queue of its L2 slice,
    // through which some of the chase's hops go too.
    constexpr uint64_t poll_ns = 10000;
    uint64_t ticket = 0;
    if (threadIdx.x == 0) {
        const volatile unsigned long long *next = &tally->next_ticket;
        for (uint64_t polled = clock_ns(), now = polled; now < due_ns; now = clock_ns()) {
            if (now - polled >= poll_ns) {
                polled = now;
                due_ns = *next < STOP_TICKET ? due_ns : 0;
            }
        }
        ticket = atomicAdd(&tally->next_ticket, 1);
    }
    return from_first_thread(ticket < end ? ticket : STOP_TICKET);
}

DEVICE void end_chase(gpu_tally *tally, uint64_t chase_ns) {
    atomicAdd(&tally->chase_ns, chase_ns + (chase_ns == 0));
    __threadfence();
    atomicAdd(&tally->next_ticket, STOP_TICKET);
}

DEVICE bool chase_has_ended(gpu_tally *tally) {
    __threadfence();
    return atomicAdd(&tally->chase_ns, 0) != 0;
}

#endif
