// Accesses that L1 does not serve. Like device_ops.cuh, it has a stand-in in the simulator.
#ifndef POLYSTREAM_L2_OPS_CUH
#define POLYSTREAM_L2_OPS_CUH

#include "device_ops.cuh"

#include <type_traits>

// An SM that holds 2048 threads does so only at 32 registers each, which `fits` promises to
// suffice. Volta's and Ampere's PTX is also assembled for SMs that hold fewer, and fails there.
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define FULL_KERNEL(fits) static __global__ __launch_bounds__(1024, (fits) ? 2 : 1) void
#else
#define FULL_KERNEL(fits) ROOMY_KERNEL
#endif

struct bypass_l1 {};

template <class V> DEVICE V load(const V *address, bypass_l1) {
    using words = std::conditional_t<sizeof(V) == 16, uint4,
                                     std::conditional_t<sizeof(V) == 8, uint2, unsigned>>;
    const words loaded = __ldcg(reinterpret_cast<const words *>(address));
    V value;
    memcpy(&value, &loaded, sizeof value);
    return value;
}

// L2 does these itself, and sends nothing back.
template <class T> DEVICE void add_in_l2(T *address, T value) {
    if constexpr (sizeof(T) == 8) {
        asm volatile("red.global.add.f64 [%0], %1;" ::"l"(address), "d"(value));
    } else {
        asm volatile("red.global.add.f32 [%0], %1;" ::"l"(address), "f"(value));
    }
}

template <class T> DEVICE void negate_in_l2(T *address) {
    if constexpr (sizeof(T) == 8) {
        asm volatile("red.global.xor.b64 [%0], 0x8000000000000000;" ::"l"(address));
    } else {
        asm volatile("red.global.xor.b32 [%0], 0x80000000;" ::"l"(address));
    }
}

#endif
