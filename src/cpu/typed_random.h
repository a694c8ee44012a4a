/* Every kernel under --random. Included by cpu_stream.c after typed_loops.h, once per `element`. */

#define vector TYPED(vector)
#define LINE_ELEMENTS ((uint64_t)(LINE_BYTES / sizeof(element)))

INLINE void TYPED(visit_elements)(struct operation operation, void *const *array, uint64_t i,
                                  uint64_t end, element s, struct TYPED(sum) * sum) {
    double partial = -0.0;
    for (; i < end; i++) {
        /* These runs are short: a vectorised copy of the loop would only add checks and code. */
        __asm__("" : "+r"(i));
        const element value = TYPED(apply_one)(operation, array, i, s);
        if (operation.shape == SHAPE_SUM) {
            partial += value;
        } else {
            ((element *)array[ARRAY_Z])[i] = value;
        }
    }
    sum->total += partial;
}

INLINE void TYPED(visit_line)(struct operation operation, const struct loop_work *work, uint64_t i,
                              vector s, struct TYPED(sum) * sum) {
    enum { VECTORS = LINE_BYTES / VECTOR_BYTES };
    if (operation.shape != SHAPE_SUM && work->streaming) {
        raw_vector values[VECTORS];
        UNROLLED for (int k = 0; k < VECTORS; k++) {
            values[k] = (raw_vector)TYPED(apply)(operation, work->array, i + k * LANES, s);
        }
        stream_line((raw_vector *)((element *)work->array[ARRAY_Z] + i), values);
    } else {
        (void)TYPED(reserve)(operation, sum, 1, 1);
        TYPED(do_vectors)(operation, work->array, i, VECTORS, false, s, sum);
    }
}

/* Whole lines go as vectors. A short granule that is not whole lines goes element by element: its
 * ends fall differently each time, and the mispredicted branches would cost more than they save. */
INLINE void TYPED(visit)(struct operation operation, const struct loop_work *work, uint64_t i,
                         uint64_t end, vector s, struct TYPED(sum) * sum) {
    if (work->granule % LINE_ELEMENTS == 0 ||
        work->granule * sizeof(element) > LONG_GRANULE_BYTES) {
        if (i % LINE_ELEMENTS != 0) {
            const uint64_t aligned = MIN(round_up(i, LINE_ELEMENTS), end);
            TYPED(visit_elements)(operation, work->array, i, aligned, s[0], sum);
            i = aligned;
        }
        for (; end - i >= LINE_ELEMENTS; i += LINE_ELEMENTS) {
            TYPED(visit_line)(operation, work, i, s, sum);
        }
    }
    if (i < end) {
        TYPED(visit_elements)(operation, work->array, i, end, s[0], sum);
    }
}

/* Asks for the lines of the `count` elements from `i`. */
INLINE void TYPED(prefetch_granule)(struct operation operation, const struct loop_work *work,
                                    uint64_t i, uint64_t count) {
    const uint64_t end = i + count;
    for (i -= i % LINE_ELEMENTS; i < end; i += LINE_ELEMENTS) {
        TYPED(prefetch)(operation, work->array, i, 0, work->streaming);
    }
}

INLINE struct loop_tally TYPED(run_random)(struct operation operation,
                                           const struct loop_work *shared) {
    /* A private copy stays in registers across the stores. */
    const struct loop_work work = *shared;
    const vector s = (vector){0} + (element)work.scalar;
    struct TYPED(sum) sum = {.room = EXACT_ADDS};
    /* The distance counts whole lines. Of a longer granule, the hardware prefetches the rest. */
    const uint64_t ahead =
        MIN(divide_up(work.prefetch_bytes / LINE_BYTES, divide_up(work.granule, LINE_ELEMENTS)),
            MAX_GRANULES_AHEAD);
    const uint64_t prefetched = MIN(work.granule, work.prefetch_bytes / sizeof(element));
    struct walk walk;
    walk.shuffle = shuffle_of(divide_up(work.count, work.granule));
    walk.first = work.chunk.first;
    uint64_t marks = 0;
    uint32_t passes = 0;
    for (; passes < work.passes; passes++) {
        walk.known = 0;
        for (uint64_t done = 0; done < work.chunk.count;) {
            while (walk.known <= done + ahead) {
                walk_extend(&walk);
            }
            for (const uint64_t stop = MIN(walk.known - ahead, work.chunk.count); done < stop;
                 done++) {
                if (ahead != 0) {
                    const uint64_t later = walk.window[(done + ahead) % WALK_WINDOW];
                    TYPED(prefetch_granule)(operation, &work, later * work.granule, prefetched);
                }
                const uint64_t granule = walk.window[done % WALK_WINDOW];
                const uint64_t first = granule * work.granule;
                const uint64_t end = MIN(first + work.granule, work.count);
                TYPED(visit)(operation, &work, first, end, s, &sum);
                marks += (end - first) * mark_of(work.first_granule + granule);
            }
        }
    }
    if (work.streaming) {
        drain_stores();
    }
    TYPED(empty_lanes)(&sum);
    return (struct loop_tally){sum.total + (double)marks, passes};
}

#define DEFINE_RANDOM_LOOP(name, alias, inputs, shape, ...)                               \
    static struct loop_tally TYPED(name##_random)(const struct loop_work *work) {         \
        return TYPED(run_random)((struct operation){KERNEL_##name, inputs, shape}, work); \
    }
KERNELS(DEFINE_RANDOM_LOOP)

#undef vector
