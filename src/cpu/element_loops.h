/* Every kernel in every loop form. Included by cpu_stream.c once per `element` type. The functions
 * are written once and specialised by inlining: `operation` is a constant in each caller. */

#define vector OF_TYPE(vector)
#define LANES ((uint64_t)(VECTOR_BYTES / sizeof(element)))
typedef element vector __attribute__((vector_size(VECTOR_BYTES)));

#ifndef OPERATION_DEFINED
#define OPERATION_DEFINED
struct operation {
    int kernel, inputs;
    enum shape shape;
};

#define APPLY_CASE(name, alias, inputs, shape, scalar, expression) \
    case KERNEL_##name:                                            \
        return (expression);

/* The kernel's expression at element `i`, for a scalar or a vector. Unused loads are dropped. */
#define DEFINE_APPLY(function, type)                                                           \
    INLINE type function(struct operation operation, void *const *array, uint64_t i, type s) { \
        type in[ARRAY_COUNT] = {0};                                                            \
        UNROLLED for (int k = 0; k < ARRAY_COUNT; k++) {                                       \
            if (k < operation.inputs || (k == ARRAY_Z && operation.shape == SHAPE_UPDATE)) {   \
                in[k] = *(const type *)((const element *)array[k] + i);                        \
            }                                                                                  \
        }                                                                                      \
        const type a = in[0], b = in[1], c = in[2], d = in[3], e = in[4], z = in[ARRAY_Z];     \
        switch (operation.kernel) {                                                            \
            KERNELS(APPLY_CASE)                                                                \
        default:                                                                               \
            __builtin_unreachable();                                                           \
        }                                                                                      \
    }
#endif

DEFINE_APPLY(OF_TYPE(apply_one), element)
DEFINE_APPLY(OF_TYPE(apply), vector)

/* A sum in progress. Lanes are emptied into `total` while they are still exact in float. */
struct OF_TYPE(sum) {
    vector lanes[ACCUMULATORS];
    uint64_t room; /* adds that each lane can still take */
    double total;
};

INLINE void OF_TYPE(empty_lanes)(struct OF_TYPE(sum) * sum) {
    typedef double wide_vector __attribute__((vector_size(LANES * sizeof(double))));
    wide_vector wide = {0};
    UNROLLED for (int k = 0; k < ACCUMULATORS; k++) {
#if defined(__clang__) || __GNUC__ >= 9 /* GCC 8 lacks this builtin */
        wide += __builtin_convertvector(sum->lanes[k], wide_vector);
#else
        UNROLLED for (uint64_t lane = 0; lane < LANES; lane++) {
            wide[lane] += sum->lanes[k][lane];
        }
#endif
        sum->lanes[k] = (vector){0};
    }
    UNROLLED for (uint64_t lane = 0; lane < LANES; lane++) {
        sum->total += wide[lane];
    }
    sum->room = EXACT_ADDS;
}

/* How many of `wanted` steps may run before the next call, each adding to a lane `adds` times. */
INLINE uint64_t OF_TYPE(reserve)(struct operation operation, struct OF_TYPE(sum) * sum,
                                 uint64_t wanted, uint64_t adds) {
    if (operation.shape != SHAPE_SUM) {
        return wanted;
    }
    if (__builtin_expect(sum->room < wanted * adds, 0)) {
        OF_TYPE(empty_lanes)(sum);
        wanted = MIN(wanted, sum->room / adds);
    }
    sum->room -= wanted * adds;
    return wanted;
}

/* `count` vectors from element `i`; an even number if streaming. */
INLINE void OF_TYPE(do_vectors)(struct operation operation, void *const *array, uint64_t i,
                                int count, bool streaming, vector s, struct OF_TYPE(sum) * sum) {
    vector *const z =
        operation.shape == SHAPE_SUM ? NULL : (vector *)((element *)array[ARRAY_Z] + i);
    UNROLLED for (int k = 0; k < count; k++) {
        const vector value = OF_TYPE(apply)(operation, array, i + k * LANES, s);
        if (operation.shape == SHAPE_SUM) {
            sum->lanes[k % ACCUMULATORS] += value;
        } else if (!streaming) {
            z[k] = value;
        } else if (k % 2 == 0) {
            const vector next = OF_TYPE(apply)(operation, array, i + (k + 1) * LANES, s);
            stream_pair((raw_vector *)&z[k], (raw_vector)value, (raw_vector)next);
        }
    }
}

/* Asks for the line `ahead` bytes after element `i` of every array that will be loaded. */
INLINE void OF_TYPE(prefetch)(struct operation operation, void *const *array, uint64_t i,
                              uint64_t ahead, bool streaming) {
    const bool loads_z =
        operation.shape == SHAPE_UPDATE || (operation.shape == SHAPE_STORE && !streaming);
    UNROLLED for (int k = 0; k < ARRAY_COUNT; k++) {
        if (k == ARRAY_Z ? loads_z : k < operation.inputs) {
            __builtin_prefetch((char *)((element *)array[k] + i) + ahead, 0, PREFETCH_TO_L2);
        }
    }
}

INLINE void OF_TYPE(do_elements)(struct operation operation, void *const *array, uint64_t i,
                                 uint64_t end, uint64_t step, uint64_t ahead, element s,
                                 struct OF_TYPE(sum) * sum) {
    double partial[4] = {0};
    while (i < end) {
        UNROLLED for (int k = 0; k < 4; k++) {
            if (i < end) {
                if (ahead != 0) {
                    OF_TYPE(prefetch)(operation, array, i, ahead, false);
                }
                const element value = OF_TYPE(apply_one)(operation, array, i, s);
                if (operation.shape == SHAPE_SUM) {
                    partial[k] += value;
                } else {
                    ((element *)array[ARRAY_Z])[i] = value;
                }
                i += step;
            }
        }
    }
    sum->total += (partial[0] + partial[1]) + (partial[2] + partial[3]);
}

/* The prefetch distance counts only the lines that are touched. */
INLINE void OF_TYPE(do_strided)(struct operation operation, const struct loop_work *work, element s,
                                struct OF_TYPE(sum) * sum) {
    const uint64_t end = work->chunk.count * work->step;
    const uint64_t ahead =
        work->prefetch_bytes / LINE_BYTES * MAX(work->step * sizeof(element), LINE_BYTES);
    if (ahead == 0) {
        OF_TYPE(do_elements)(operation, work->array, 0, end, work->step, 0, s, sum);
    } else {
        OF_TYPE(do_elements)(operation, work->array, 0, end, work->step, ahead, s, sum);
    }
}

/* One stream from element `i` to `end`. */
INLINE void OF_TYPE(do_tight)(struct operation operation, void *const *array, uint64_t i,
                              uint64_t end, vector s, struct OF_TYPE(sum) * sum) {
    const uint64_t block = ACCUMULATORS * LANES;
    while (end - i >= block) {
        const uint64_t stop = i + OF_TYPE(reserve)(operation, sum, (end - i) / block, 1) * block;
        do {
            OF_TYPE(do_vectors)(operation, array, i, ACCUMULATORS, false, s, sum);
            i += block;
        } while (i != stop);
    }
    if (i == end) {
        return;
    }
    (void)OF_TYPE(reserve)(operation, sum, 1, 3);
    UNROLLED for (int count = ACCUMULATORS / 2; count > 0; count /= 2) {
        if (end - i >= count * LANES) {
            OF_TYPE(do_vectors)(operation, array, i, count, false, s, sum);
            i += count * LANES;
        }
    }
    if (i < end) {
        OF_TYPE(do_elements)(operation, array, i, end, 1, 0, s[0], sum);
    }
}

/* Walks work->streams equal stretches in turn. Returns the first element that none holds. */
INLINE uint64_t OF_TYPE(do_streams)(struct operation operation, const struct loop_work *work,
                                    bool streaming, vector s, struct OF_TYPE(sum) * sum) {
    const uint64_t turn = TURN_BYTES / sizeof(element);
    uint64_t turns = work->count / turn / work->streams;
    /* Streams a power of two apart would compete for the same cache sets and DRAM banks. */
    const uint64_t period = 64 * KIB / TURN_BYTES;
    const uint64_t offset = 9 * KIB / TURN_BYTES + 512 / TURN_BYTES;
    if (turns > 16 * period) {
        turns -= (turns - offset) % period;
    }
    const uint64_t length = turns * turn;
    const uint64_t end = length * work->streams;
    const uint64_t ahead = work->prefetch_bytes;
    const uint64_t row = turn * work->streams;
    const uint64_t last = MIN((work->chunk.first + work->chunk.count) / row, turns) * turn;
    for (uint64_t start = work->chunk.first / row * turn; start < last;) {
        const uint64_t stop =
            start + turn * OF_TYPE(reserve)(operation, sum, (last - start) / turn,
                                            work->streams * divide_up(turn / LANES, ACCUMULATORS));
        for (; start < stop; start += turn) {
            for (uint64_t i = start; i < end; i += length) {
                UNROLLED for (int line = 0; line < TURN_BYTES; line += LINE_BYTES) {
                    if (ahead != 0) {
                        OF_TYPE(prefetch)(operation, work->array, i, ahead + line, streaming);
                    }
                }
                OF_TYPE(do_vectors)(operation, work->array, i, turn / LANES, streaming, s, sum);
            }
        }
    }
    return end;
}

INLINE struct loop_tally OF_TYPE(run)(struct operation operation, enum loop_form form,
                                      const struct loop_work *shared) {
    /* A private copy stays in registers across the stores and barriers. */
    struct loop_work work = *shared;
    const vector s = (vector){0} + (element)work.scalar;
    struct OF_TYPE(sum) sum = {.room = EXACT_ADDS};
    const uint64_t first = work.chunk.first;
    const uint64_t end = first + work.chunk.count;
    /* Loops that start from 0 compile to less work between short passes. */
    UNROLLED for (int k = 0; k < ARRAY_COUNT; k++) {
        if ((form == LOOP_TIGHT || form == LOOP_STRIDED) &&
            (k == ARRAY_Z ? operation.shape != SHAPE_SUM : k < operation.inputs)) {
            work.array[k] = (element *)work.array[k] + first * work.step;
        }
    }
    uint32_t passes = 0;
    for (; passes < work.passes; passes++) {
        if (form == LOOP_STRIDED) {
            OF_TYPE(do_strided)(operation, &work, s[0], &sum);
        } else if (form == LOOP_TIGHT) {
            OF_TYPE(do_tight)(operation, work.array, 0, work.chunk.count, s, &sum);
        } else {
            const uint64_t done =
                OF_TYPE(do_streams)(operation, &work, form == LOOP_STREAMING, s, &sum);
            OF_TYPE(do_tight)(operation, work.array, MIN(MAX(first, done), end), end, s, &sum);
        }
        end_pass(work.array, operation.shape == SHAPE_SUM ? operation.inputs : 0);
    }
    if (form == LOOP_STREAMING) {
        drain_stores();
    }
    OF_TYPE(empty_lanes)(&sum);
    return (struct loop_tally){sum.total, passes};
}

#define DEFINE_FORM(function, form, name, inputs, shape)                                   \
    static struct loop_tally OF_TYPE(function)(const struct loop_work *work) {             \
        return OF_TYPE(run)((struct operation){KERNEL_##name, inputs, shape}, form, work); \
    }
#define DEFINE_LOOPS(name, alias, inputs, shape, ...)                  \
    DEFINE_FORM(name##_tight, LOOP_TIGHT, name, inputs, shape)         \
    DEFINE_FORM(name##_streams, LOOP_STREAMS, name, inputs, shape)     \
    DEFINE_FORM(name##_streaming, LOOP_STREAMING, name, inputs, shape) \
    DEFINE_FORM(name##_strided, LOOP_STRIDED, name, inputs, shape)
KERNELS(DEFINE_LOOPS)

#undef vector
