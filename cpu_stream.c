/* Compiled once per instruction set, with LOOPS naming the set and FOR_<isa> defined. */
#include "cpu/loops.h"

#include "cpu/random_walk.h"
#include "cpu/vector.h"

#include <math.h>

enum {
    ACCUMULATORS = 8, /* hide the latency of an add on two ports */
    /* Taken from one stream before the next. Under two lines, Intel's streaming stores halve. */
    TURN_BYTES = 4 * LINE_BYTES,
    PREFETCH_TO_L2 = 2,
    PATTERN_BLOCK = 256,
    PATTERN_PREFETCH_BYTES = 8 * KIB,
};

/* Only AVX-512 can multiply 64-bit lanes, so each hash is found by adding to the last. */
INLINE void expect_block(int kernel, uint64_t first, int count, int32_t passes,
                         int32_t *restrict values) {
    struct hashes at = hashes_at(first);
    for (int i = 0; i < count; i++) {
        values[i] = expected_value(kernel, at, passes);
        UNROLLED for (int array = 0; array < ARRAY_COUNT; array++) {
            at.of[array] += hash_step(array);
        }
    }
}

/* The whole numbers that `count` elements from `first` should hold. With `terms`, the sum's. */
static void pattern_block(const struct pattern *pattern, bool terms, uint64_t first, int count,
                          int32_t *restrict values) {
    const uint64_t step = hash_step(pattern->content == CONTENT_RESULT ? ARRAY_A : pattern->array);
    first += pattern->first;
    switch (terms || pattern->content == CONTENT_RESULT ? pattern->kernel : -1) {
#define EXPECTED(name, ...)                                                 \
    case KERNEL_##name:                                                     \
        expect_block(KERNEL_##name, first, count, pattern->passes, values); \
        break;
        KERNELS(EXPECTED)
    default:
        for (uint64_t i = 0, hash = (first + 1) * step; i < (uint64_t)count; i++, hash += step) {
            values[i] = value_of_hash(hash);
        }
    }
}

/* Memory would otherwise be idle while the next block's values are worked out. What lies
 * beyond the `left` elements may be in another thread's cache. */
INLINE void prefetch_block(const void *block, uint64_t element_bytes, uint64_t left) {
    const uint64_t bytes = PATTERN_BLOCK * element_bytes;
    if (left * element_bytes < PATTERN_PREFETCH_BYTES + bytes) {
        return;
    }
    UNROLLED for (uint64_t line = 0; line < bytes; line += LINE_BYTES) {
        __builtin_prefetch((const char *)block + PATTERN_PREFETCH_BYTES + line, 0, PREFETCH_TO_L2);
    }
}

#define element double
#define EXACT_ADDS UINT32_MAX
#define OF_TYPE(name) name##_double
#include "cpu/element_loops.h"
#include "cpu/element_patterns.h"
#include "cpu/element_random.h"
#undef element
#undef EXACT_ADDS
#undef OF_TYPE

#define element float
#define EXACT_ADDS MAX_FLOAT_ADDS
#define OF_TYPE(name) name##_float
#include "cpu/element_loops.h"
#include "cpu/element_patterns.h"
#include "cpu/element_random.h"

#define FORMS(name, type)                                                    \
    {                                                                        \
        name##_tight_##type, name##_streams_##type, name##_streaming_##type, \
            name##_strided_##type, name##_random_##type                      \
    }
#define LOOP_ROW(name, ...) {FORMS(name, double), FORMS(name, float)},

const struct loop_set LOOPS = {
    .has_streaming_stores = HAS_STREAMING_STORES,
    .loop = {KERNELS(LOOP_ROW)},
    .fill = {fill_double, fill_float},
    .compare = {compare_double, compare_float},
};
