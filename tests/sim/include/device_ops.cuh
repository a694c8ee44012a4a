// Stands in for src/cuda/device/device_ops.cuh, so that a host compiler builds the real kernel
// bodies. The threads of a block run one after another, from 0, each to its end.
#pragma once

#include "cuda/kernel_args.h"
#include "sim_kernel.h"

#include <string.h>

// Every thread is a call, and copying the arguments for each would outweigh its work. So from here
// on, in the kernels and in their function type alike, the name means a reference.
using sim_kernel_args = const gpu_args &;
#define gpu_args sim_kernel_args

#define DEVICE static inline __attribute__((always_inline))
#define KERNEL static void
#define ROOMY_KERNEL KERNEL
#define KERNEL_ARGS gpu_args
#define UNROLL _Pragma("GCC unroll 8")
#define ROLLED

#define threadIdx sim_running.thread
#define blockIdx sim_running.block
#define blockDim sim_running.block_size
#define gridDim sim_running.grid_size

using cache_policy = bool;

DEVICE cache_policy load_policy(bool keep) {
    return keep;
}

template <class V> DEVICE V load(const V *address, cache_policy keep) {
    V value;
    memcpy(&value, sim_access(address, sizeof value, false), sizeof value);
    if (keep) {
        sim_running.keep_loads++;
    }
    return value;
}

template <class V> DEVICE void store(V *address, V value) {
    memcpy(sim_access(address, sizeof value, true), &value, sizeof value);
}

DEVICE const void *follow(const void *node) {
    int place = 0;
    memcpy(&node, sim_reach(node, sizeof node, false, &place), sizeof node);
    sim_running.hops[place]++;
    return node;
}

DEVICE void end_pass() {
    sim_running.thread_passes++;
}

// Tallies and flags are checked like any access, but are free, so that set speeds show exactly.
template <class T> DEVICE T &uncharged(T *address) {
    int place = 0;
    return *reinterpret_cast<T *>(sim_reach(address, sizeof(T), true, &place));
}

DEVICE void atomic_add(unsigned long long *target, unsigned long long value) {
    uncharged(target) += value;
}

DEVICE void atomic_min(unsigned long long *target, unsigned long long value) {
    unsigned long long &least = uncharged(target);
    least = value < least ? value : least;
}

DEVICE void block_add(double *target, double value) {
    uncharged(target) += value;
}

// The queue holds a gate back until it opens, unless launches block: then nobody can open it.
DEVICE bool wait_for_flag(const volatile int *flag, uint64_t timeout_ns) {
    const bool open = uncharged(const_cast<int *>(flag)) != 0;
    sim_running.waited_ns += open ? 0 : timeout_ns;
    return open;
}

DEVICE char *stage_area() {
    return sim_shared_memory;
}

DEVICE void stage_expect(uint32_t bytes) {
    sim_stage_expect(bytes);
}

DEVICE void stage_copy(void *shared, const void *global, uint32_t bytes, cache_policy keep) {
    sim_stage_copy(shared, global, bytes, keep);
}

DEVICE void stage_wait() {
    if (sim_running.awaited_stage_bytes != 0) {
        sim_stage_wait();
    }
}
