/* The kernel list and the values that kernels work on. Read by C, CUDA and the simulator. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ inline
#else
#define PORTABLE static inline
#endif

enum shape {
    SHAPE_READ,   /* reads its inputs and leaves no result */
    SHAPE_SUM,    /* sum += expression */
    SHAPE_STORE,  /* z = expression */
    SHAPE_UPDATE, /* z = expression, which reads z */
};

/* X(name, alias, inputs, shape, s, expression). Inputs are the first of a, b, c, d, e.
 * `update` has s = -1 because any other factor leaves float's exact range within a sample. */
#define DEFAULT_KERNELS(X)                          \
    X(read, "", 1, SHAPE_SUM, 0, a)                 \
    X(write, "", 0, SHAPE_STORE, 3, s)              \
    X(copy, "", 1, SHAPE_STORE, 0, a)               \
    X(mul, "scale", 1, SHAPE_STORE, 3, s *a)        \
    X(add, "", 2, SHAPE_STORE, 0, a + b)            \
    X(triad, "", 2, SHAPE_STORE, 3, a + s * b)      \
    X(quadad, "", 3, SHAPE_STORE, 0, a + b * c)     \
    X(pentad, "", 4, SHAPE_STORE, 0, a + b * c + d) \
    X(hexad, "", 5, SHAPE_STORE, 0, a + b * c + d * e)

#define KERNELS(X)                              \
    DEFAULT_KERNELS(X)                          \
    X(dot, "", 2, SHAPE_SUM, 0, a *b)           \
    X(update, "", 0, SHAPE_UPDATE, -1, s *z)    \
    X(daxpy, "", 1, SHAPE_UPDATE, 3, z + s * a) \
    X(nstream, "", 2, SHAPE_UPDATE, 3, z + a + s * b)

/* Kernels that are not loops over elements: X(id, name, inputs, shape, kind, description). */
#define OTHER_KERNELS(X)                                                          \
    X(memcpy, "memcpy", 1, SHAPE_STORE, memcpy_kind, "the platform's own copy")   \
    X(latency, "latency", 1, SHAPE_READ, chase_kind, "a dependent pointer chase") \
    X(core_to_core, "core-to-core", 1, SHAPE_READ, core_to_core_kind,             \
      "a modified line's way from the core in --from to the one in --on")

#define KERNEL_ID(name, ...) KERNEL_##name,
enum kernel_id { KERNELS(KERNEL_ID) OTHER_KERNELS(KERNEL_ID) KERNEL_COUNT };
#undef KERNEL_ID
enum { LOOP_KERNEL_COUNT = KERNEL_memcpy, DEFAULT_UNDER_LOAD = KERNEL_latency };

enum element_type { TYPE_DOUBLE, TYPE_FLOAT, TYPE_COUNT };
enum array_id { ARRAY_A, ARRAY_B, ARRAY_C, ARRAY_D, ARRAY_E, ARRAY_Z, ARRAY_COUNT };

enum {
    MAX_SEGMENTS = 16, /* places that one array can be split over */
    MAX_WEIGHT = 1000, /* times the most elements, it fits in 64 bits */
    /* Arrays hold whole numbers from 1 to 64, so float is exact within these limits. */
    MAX_FLOAT_ADDS = (1 << 24) / (64 * 64),
    MAX_UPDATE_PASSES = (1 << 15) - 1,
    HOPS_PER_PASS = 251, /* prime, so a pass rarely ends where it began */
};

/* An element's hash is its index, counted from 1, times this. It has 64 bits, so that an index that
 * wraps at 2^32 shows. */
PORTABLE uint64_t hash_step(int array) {
    return 0x9E3779B97F4A7C15U + (uint64_t)array * 0x1A2B3C4D5E6F7082U;
}

/* Never 0, so a missed element changes a sum. */
PORTABLE int32_t value_of_hash(uint64_t hash) {
    return 1 + (int32_t)(hash >> 58);
}

PORTABLE int32_t initial_value(int array, uint64_t index) {
    return value_of_hash((index + 1) * hash_step(array));
}

/* The hashes of one element in every array. */
struct hashes {
    uint64_t of[ARRAY_COUNT];
};

PORTABLE struct hashes hashes_at(uint64_t index) {
    struct hashes hashes;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        hashes.of[array] = (index + 1) * hash_step(array);
    }
    return hashes;
}

/* The kernel's expression over an element's initial values, with z as given. */
PORTABLE int32_t evaluate(int kernel, struct hashes at, int32_t z) {
    const int32_t a = value_of_hash(at.of[ARRAY_A]);
    const int32_t b = value_of_hash(at.of[ARRAY_B]);
    const int32_t c = value_of_hash(at.of[ARRAY_C]);
    const int32_t d = value_of_hash(at.of[ARRAY_D]);
    const int32_t e = value_of_hash(at.of[ARRAY_E]);
    int32_t s = 0;
    switch (kernel) {
#define EVALUATE(name, alias, inputs, shape, scalar, expression) \
    case KERNEL_##name:                                          \
        s = (scalar);                                            \
        return (expression);
        KERNELS(EVALUATE)
#undef EVALUATE
    default:
        return a;
    }
}

/* That element of z after `passes` passes, or a sum's term. In-place kernels are affine in z: they
 * either add a constant each pass or flip the sign, which is why their pass count is always odd. */
PORTABLE int32_t expected_value(int kernel, struct hashes at, int32_t passes) {
    const int32_t start = value_of_hash(at.of[ARRAY_Z]);
    const int32_t offset = evaluate(kernel, at, 0);
    const int32_t slope = evaluate(kernel, at, 1) - offset;
    return slope == 1 ? start + passes * offset : slope * start + offset;
}

/* The node visited at `position` of the chase: a shuffle of 0..nodes-1 that needs no table, so the
 * cycle can be laid in parallel and its end is known without walking it. */
PORTABLE uint64_t chase_node(uint64_t position, uint64_t nodes) {
    int bits = 1;
    while (((nodes - 1) >> bits) != 0) {
        bits++;
    }
    const uint64_t mask = ((uint64_t)1 << bits) - 1;
    uint64_t node = position % nodes;
    do {
        for (int round = 0; round < 3; round++) {
            node = (node * 0xD6E8FEB86659FD93U + 0x2545F4914F6CDD1DU) & mask;
            node ^= node >> (bits / 2 + 1);
        }
    } while (node >= nodes);
    return node;
}

enum content {
    CONTENT_INITIAL, /* initial_value() */
    CONTENT_POISON,  /* NaN */
    CONTENT_RESULT,  /* expected_value() */
    CONTENT_CHASE,   /* each node points to the next */
};

/* How an array is split. Items (elements, a chase's nodes, a GPU's blocks) are dealt to the
 * segments like cards, so that any run of consecutive ones falls on them as the weights say. */
struct split {
    uint32_t segments, total; /* the latter of the weights */
    uint16_t weight[MAX_SEGMENTS];
};

/* Each segment takes its fraction, rounded up, of the items that those before it have left. */
PORTABLE uint64_t fraction_of(uint64_t items, uint32_t weight, uint32_t weight_left) {
    return (items * weight + weight_left - 1) / weight_left;
}

/* How many of the first `items` go to that segment. */
PORTABLE uint64_t dealt_to(const struct split *split, uint32_t segment, uint64_t items) {
    uint32_t left = split->total;
    for (uint32_t earlier = 0; earlier < segment; left -= split->weight[earlier++]) {
        items -= fraction_of(items, split->weight[earlier], left);
    }
    return fraction_of(items, split->weight[segment], left);
}

/* The segment that an item goes to. `*item` becomes its number within that segment. */
PORTABLE uint32_t deal_item(const struct split *split, uint64_t *item) {
    uint32_t segment = 0;
    for (uint32_t left = split->total; segment + 1 < split->segments;
         left -= split->weight[segment++]) {
        const uint64_t before = fraction_of(*item, split->weight[segment], left);
        if (before * left < (*item + 1) * split->weight[segment]) {
            *item = before;
            break;
        }
        *item -= before;
    }
    return segment;
}

/* Where the nodes of a chase lie. */
struct chase {
    char *segment[MAX_SEGMENTS];
    struct split split;
    uint64_t nodes, node_bytes;
};

PORTABLE char *chase_address(const struct chase *chase, uint64_t position) {
    uint64_t node = chase_node(position, chase->nodes);
    const uint32_t segment = deal_item(&chase->split, &node);
    return chase->segment[segment] + node * chase->node_bytes;
}

/* What one buffer should hold: `count` touched elements, `step` elements apart, numbered from
 * `first`. Whoever owns the memory writes it or compares it. */
struct pattern {
    int content, kernel, array, type;
    int32_t passes;
    uint64_t first, count, step;
    int streams; /* a CPU writes it with streaming stores */
};

/* What comparing a buffer with a pattern found. */
struct comparison {
    unsigned long long wrong;
    unsigned long long first_wrong; /* touched element within the buffer; all ones if none */
    unsigned long long terms;       /* sum of expected_value(), when comparing initial values */
};
