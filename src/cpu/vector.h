/* All that differs between instruction sets: the vector's width and the streaming store. */
#pragma once

#if defined(FOR_avx512)
#define VECTOR_BYTES 64
#elif defined(FOR_avx2)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef double raw_vector __attribute__((vector_size(VECTOR_BYTES), may_alias));

#if defined(FOR_avx512) || defined(FOR_avx2) || defined(FOR_sse2)
#define HAS_STREAMING_STORES true
INLINE void stream_pair(raw_vector *to, raw_vector first, raw_vector second) {
#ifdef FOR_sse2
#define MOVE_STREAMING "movntpd %1, %0"
#else
#define MOVE_STREAMING "vmovntpd %1, %0"
#endif
    __asm__ volatile(MOVE_STREAMING : "=m"(to[0]) : "v"(first));
    __asm__ volatile(MOVE_STREAMING : "=m"(to[1]) : "v"(second));
}
/* Streaming stores wait in buffers; the clock must not stop before they have left. */
INLINE void drain_stores(void) {
    __asm__ volatile("sfence" ::: "memory");
}
#elif defined(FOR_neon)
#define HAS_STREAMING_STORES true
INLINE void stream_pair(raw_vector *to, raw_vector first, raw_vector second) {
    __asm__ volatile("stnp %q1, %q2, [%0]" ::"r"(to), "w"(first), "w"(second) : "memory");
}
INLINE void drain_stores(void) {
    __asm__ volatile("dmb ishst" ::: "memory");
}
#else
#define HAS_STREAMING_STORES false
INLINE void stream_pair(raw_vector *to, raw_vector first, raw_vector second) {
    to[0] = first;
    to[1] = second;
}
INLINE void drain_stores(void) {
}
#endif

/* Keeps the compiler from merging the repeated passes into one. For a sum it is enough to hide
 * where the inputs are, which leaves the accumulators in registers. */
INLINE void end_pass(void **arrays, int summed_inputs) {
    UNROLLED for (int k = 0; k < summed_inputs; k++) {
        __asm__ volatile("" : "+r"(arrays[k]));
    }
    if (summed_inputs == 0) {
        __asm__ volatile("" ::: "memory");
    }
}
