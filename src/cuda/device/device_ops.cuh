// Everything that kernels need from the hardware: PTX, barriers and atomics. The simulator has a
// header of the same name, so kernel bodies touch global memory only through these.
#ifndef POLYSTREAM_DEVICE_OPS_CUH
#define POLYSTREAM_DEVICE_OPS_CUH

#include <stdint.h>
#include <string.h>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "polystream's kernels need sm_70 (Volta) or later: choose another CUDA_ARCH"
#endif

#define DEVICE static __device__ __forceinline__
#define KERNEL static __global__ __launch_bounds__(1024) void
// Left to itself, ptxas saves registers by waiting for one load before it issues the next.
#define ROOMY_KERNEL static __global__ __launch_bounds__(1024, 1) void
#define KERNEL_ARGS const __grid_constant__ gpu_args
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

struct cache_policy {
    bool keep;
    uint64_t hint;
};

DEVICE cache_policy load_policy(bool keep) {
    cache_policy policy = {false, 0};
#if __CUDA_ARCH__ >= 800
    policy.keep = keep;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy.hint));
#endif
    return policy;
}

// A hint that names the normal policy is not the same as none: pure reads lose 9% with it.
#if __CUDA_ARCH__ >= 800
#define LOAD(suffix, operands, hint_operand, ...)                                         \
    if (policy.keep) {                                                                    \
        asm volatile("ld.global.L2::cache_hint" suffix " " operands ", " hint_operand ";" \
                     : __VA_ARGS__                                                        \
                     : "l"(address), "l"(policy.hint));                                   \
    } else {                                                                              \
        asm volatile("ld.global" suffix " " operands ";" : __VA_ARGS__ : "l"(address));   \
    }
#else
#define LOAD(suffix, operands, hint_operand, ...) \
    asm volatile("ld.global" suffix " " operands ";" : __VA_ARGS__ : "l"(address));
#endif

template <class V> DEVICE V load(const V *address, [[maybe_unused]] cache_policy policy) {
    uint32_t word[4];
    if constexpr (sizeof(V) == 16) {
        LOAD(".v4.b32", "{%0, %1, %2, %3}, [%4]", "%5", "=r"(word[0]), "=r"(word[1]), "=r"(word[2]),
             "=r"(word[3]))
    } else if constexpr (sizeof(V) == 8) {
        LOAD(".v2.b32", "{%0, %1}, [%2]", "%3", "=r"(word[0]), "=r"(word[1]))
    } else {
        LOAD(".b32", "%0, [%1]", "%2", "=r"(word[0]))
    }
    V value;
    memcpy(&value, word, sizeof value);
    return value;
}

template <class V> DEVICE void store(V *address, V value) {
    uint32_t word[4];
    memcpy(word, &value, sizeof value);
    if constexpr (sizeof(V) == 16) {
        asm volatile("st.global.v4.b32 [%4], {%0, %1, %2, %3};" ::"r"(word[0]), "r"(word[1]),
                     "r"(word[2]), "r"(word[3]), "l"(address));
    } else if constexpr (sizeof(V) == 8) {
        asm volatile("st.global.v2.b32 [%2], {%0, %1};" ::"r"(word[0]), "r"(word[1]), "l"(address));
    } else {
        asm volatile("st.global.b32 [%1], %0;" ::"r"(word[0]), "l"(address));
    }
}

// One hop of a pointer chase.
DEVICE const void *follow(const void *node) {
    const void *next;
    asm volatile("ld.global.u64 %0, [%1];" : "=l"(next) : "l"(node));
    return next;
}

// ptxas does not honour `volatile` on plain loads and stores; it does not move them across this.
DEVICE void end_pass() {
    asm volatile("bar.warp.sync %0;" ::"r"(__activemask()) : "memory");
}

DEVICE void atomic_add(unsigned long long *target, unsigned long long value) {
    atomicAdd(target, value);
}

DEVICE void atomic_min(unsigned long long *target, unsigned long long value) {
    atomicMin(target, value);
}

// Adds up the first `lanes` lanes of a warp; lane 0 gets the sum.
DEVICE double warp_sum(double value, unsigned lanes) {
    const unsigned mask = lanes >= 32 ? ~0U : (1U << lanes) - 1;
    UNROLL
    for (unsigned distance = 16; distance > 0; distance /= 2) {
        const double other = __shfl_down_sync(mask, value, distance);
        value += threadIdx.x % 32 + distance < lanes ? other : 0;
    }
    return value;
}

// Every thread of the block calls this, once. Blocks may have any size.
DEVICE void block_add(double *target, double value) {
    __shared__ double warp_sums[32];
    const unsigned warps = (blockDim.x + 31) / 32;
    value = warp_sum(value, min(32U, blockDim.x - threadIdx.x / 32 * 32));
    if (threadIdx.x % 32 == 0) {
        warp_sums[threadIdx.x / 32] = value;
    }
    __syncthreads();
    if (threadIdx.x < warps) {
        value = warp_sum(warp_sums[threadIdx.x], warps);
        if (threadIdx.x == 0) {
            asm volatile("red.global.add.f64 [%0], %1;" ::"l"(target), "d"(value) : "memory");
        }
    }
}

// False if the flag stayed 0 for the whole timeout.
DEVICE bool wait_for_flag(const volatile int *flag, uint64_t timeout_ns) {
    uint64_t start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do {
        if (*flag != 0) {
            return true;
        }
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (now - start < timeout_ns);
    return false;
}

// Staging: thread 0 calls stage_expect, then stage_copy per input; every thread calls stage_wait.
DEVICE char *stage_area() {
    extern __shared__ __align__(128) char area[];
    return area;
}

#if __CUDA_ARCH__ >= 900
DEVICE uint32_t stage_barrier() {
    __shared__ uint64_t barrier;
    return (uint32_t)__cvta_generic_to_shared(&barrier);
}

DEVICE void stage_expect(uint32_t bytes) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                 "fence.proxy.async.shared::cta;\n"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(stage_barrier()),
                 "r"(bytes)
                 : "memory");
}

// On sm_120, a copy to a cluster's shared memory is a slow call into the driver that reserves
// gigabytes. Naming the block's own avoids it and changes nothing on sm_90, but needs CUDA 12.8.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define BULK_COPY "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
#else
#define BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#endif

DEVICE void stage_copy(void *shared, const void *global, uint32_t bytes, cache_policy policy) {
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %5, 0;\n"
                 "@p " BULK_COPY ".L2::cache_hint [%0], [%1], %2, [%3], %4;\n"
                 "@!p " BULK_COPY
                 " [%0], [%1], %2, [%3]; }" ::"r"((uint32_t)__cvta_generic_to_shared(shared)),
                 "l"(global), "r"(bytes), "r"(stage_barrier()), "l"(policy.hint),
                 "r"(uint32_t{policy.keep})
                 : "memory");
}

DEVICE void stage_wait() {
    __syncthreads();
    uint32_t done = 0;
    while (done == 0) {
        asm volatile("{ .reg .pred p;\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;\n"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(stage_barrier())
                     : "memory");
    }
}
#else
// The host never picks a staged kernel that was compiled for an older GPU.
DEVICE void stage_expect(uint32_t) {
    __trap();
}
DEVICE void stage_copy(void *, const void *, uint32_t, cache_policy) {
}
DEVICE void stage_wait() {
}
#endif

#endif
