#include "cpu/loops.h"

extern const struct loop_set loops_portable, loops_sse2, loops_avx2, loops_avx512, loops_neon;

const struct loop_set *loops_for(int isa) {
    switch (isa) {
    case ISA_PORTABLE:
        return &loops_portable;
#if defined(__x86_64__)
    case ISA_SSE2:
        return &loops_sse2;
    case ISA_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &loops_avx2 : NULL;
    case ISA_AVX512:
        return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                       __builtin_cpu_supports("avx512bw")
                   ? &loops_avx512
                   : NULL;
#elif defined(__aarch64__)
    case ISA_NEON:
        return &loops_neon;
#endif
    default:
        return NULL;
    }
}

int widest_isa(void) {
    int isa = ISA_COUNT - 1;
    while (loops_for(isa) == NULL) {
        isa--;
    }
    return isa;
}
