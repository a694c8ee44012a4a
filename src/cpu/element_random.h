/* Every kernel under --random. Included by cpu_stream.c after element_loops.h, once per `element`.
 */

#define vector OF_TYPE(vector)
#define LINE_ELEMENTS ((uint64_t)(LINE_BYTES / sizeof(element)))

INLINE void OF_TYPE(visit_elements)(struct operation operation, void *const *array, uint64_t i,
                                    uint64_t count, element s, struct OF_TYPE(sum) * sum) {
    double partial = -0.0;
    for (; count > 0; count--, i++) {
        /* These runs are short: a vectorised copy of the loop would only add checks and code. */
        __asm__("" : "+r"(i));
        const element value = OF_TYPE(apply_one)(operation, array, i, s);
        if (operation.shape == SHAPE_SUM) {
            partial += value;
        } else {
            ((element *)array[ARRAY_Z])[i] = value;
        }
    }
    sum->total += partial;
}

INLINE void OF_TYPE(visit_line)(struct operation operation, const struct loop_work *work,
                                uint64_t i, vector s, struct OF_TYPE(sum) * sum) {
    enum { VECTORS = LINE_BYTES / VECTOR_BYTES };
    if (operation.shape != SHAPE_SUM && work->streaming) {
        raw_vector values[VECTORS];
        UNROLLED for (int k = 0; k < VECTORS; k++) {
            values[k] = (raw_vector)OF_TYPE(apply)(operation, work->array, i + k * LANES, s);
        }
        stream_line((raw_vector *)((element *)work->array[ARRAY_Z] + i), values);
    } else {
        (void)OF_TYPE(reserve)(operation, sum, 1, 1);
        OF_TYPE(do_vectors)(operation, work->array, i, VECTORS, false, s, sum);
    }
}

/* Whole lines go as vectors. A short granule that is not whole lines goes element by element: its
 * ends fall differently each time, and the mispredicted branches would cost more than they save. */
INLINE void OF_TYPE(visit)(struct operation operation, const struct loop_work *work, uint64_t i,
                           uint64_t count, vector s, struct OF_TYPE(sum) * sum) {
    if (count % LINE_ELEMENTS == 0 || count * sizeof(element) > LONG_GRANULE_BYTES) {
        const uint64_t head = count % LINE_ELEMENTS == 0 ? 0 : -i % LINE_ELEMENTS;
        OF_TYPE(visit_elements)(operation, work->array, i, head, s[0], sum);
        for (i += head, count -= head; count >= LINE_ELEMENTS; count -= LINE_ELEMENTS) {
            OF_TYPE(visit_line)(operation, work, i, s, sum);
            i += LINE_ELEMENTS;
        }
    }
    OF_TYPE(visit_elements)(operation, work->array, i, count, s[0], sum);
}

/* Asks L2 for the lines of the `count` elements from `i`. */
INLINE void OF_TYPE(prefetch_granule)(struct operation operation, const struct loop_work *work,
                                      uint64_t i, uint64_t count) {
    for (uint64_t done = 0; done < count; done += LINE_ELEMENTS) {
        OF_TYPE(prefetch)(operation, work->array, i + done, 0, work->streaming);
    }
    if (count > 1 && count % LINE_ELEMENTS != 0) {
        OF_TYPE(prefetch)(operation, work->array, i + count - 1, 0, work->streaming);
    }
}

/* L2 can have more misses outstanding than L1, so lines go there first, and to L1 at the last
 * moment. */
INLINE void OF_TYPE(prefetch_near)(struct operation operation, const struct loop_work *work,
                                   uint64_t i) {
    UNROLLED for (int k = 0; k < ARRAY_COUNT; k++) {
        if (k == ARRAY_Z ? operation.shape == SHAPE_UPDATE : k < operation.inputs) {
            __builtin_prefetch((element *)work->array[k] + i);
        }
    }
}

/* One pass over the walk's next `count` granules, of `granule` elements. Returns their marks. */
INLINE uint64_t OF_TYPE(follow)(struct operation operation, const struct loop_work *work,
                                struct walk *walk, uint64_t count, uint64_t granule, vector s,
                                struct OF_TYPE(sum) * sum) {
    /* The distance counts whole lines. Of a longer granule, the hardware prefetches the rest. */
    const uint64_t ahead =
        MIN(divide_up(work->prefetch_bytes / LINE_BYTES, divide_up(granule, LINE_ELEMENTS)),
            MAX_GRANULES_AHEAD);
    const uint64_t prefetched =
        MIN(granule, MAX(work->prefetch_bytes / sizeof(element), LINE_ELEMENTS));
    uint64_t marks = 0;
    walk->known = 0;
    for (uint64_t done = 0; done < count;) {
        while (walk->known <= done + ahead + NEAR_GRANULES) {
            walk_extend(walk);
        }
        for (const uint64_t stop = MIN(walk->known - ahead - NEAR_GRANULES, count); done < stop;
             done++) {
            if (ahead != 0) {
                OF_TYPE(prefetch_granule)
                (operation, work, walk_at(walk, done + ahead) * granule, prefetched);
                OF_TYPE(prefetch_near)
                (operation, work, walk_at(walk, done + NEAR_GRANULES) * granule);
            }
            const uint64_t number = walk_at(walk, done);
            OF_TYPE(visit)(operation, work, number * granule, granule, s, sum);
            marks += mark_of(work->first_granule + number);
        }
    }
    return marks * granule;
}

INLINE struct loop_tally OF_TYPE(run_random)(struct operation operation,
                                             const struct loop_work *shared) {
    /* A private copy stays in registers across the stores. */
    const struct loop_work work = *shared;
    const vector s = (vector){0} + (element)work.scalar;
    struct OF_TYPE(sum) sum = {.room = EXACT_ADDS};
    /* A short last granule is not shuffled, which spares the others a test of their length. */
    const uint64_t whole = work.count / work.granule;
    const uint64_t end = work.chunk.first + work.chunk.count;
    const uint64_t count = MIN(end, whole) - work.chunk.first;
    struct walk walk;
    walk.shuffle = shuffle_of(whole);
    walk.first = work.chunk.first;
    uint64_t marks = 0;
    uint32_t passes = 0;
    for (; passes < work.passes; passes++) {
        /* A prefetch that misses the TLB holds its place in the core's reorder buffer, so the fewer
         * instructions a visit takes, the more are in flight. The usual granules get loops of their
         * own. */
        if (work.granule == 1) {
            marks += OF_TYPE(follow)(operation, &work, &walk, count, 1, s, &sum);
        } else if (work.granule == LINE_ELEMENTS) {
            marks += OF_TYPE(follow)(operation, &work, &walk, count, LINE_ELEMENTS, s, &sum);
        } else {
            marks += OF_TYPE(follow)(operation, &work, &walk, count, work.granule, s, &sum);
        }
        if (end > whole) {
            const uint64_t rest = work.count % work.granule;
            OF_TYPE(visit_elements)(operation, work.array, work.count - rest, rest, s[0], &sum);
            marks += rest * mark_of(work.first_granule + whole);
        }
    }
    if (work.streaming) {
        drain_stores();
    }
    OF_TYPE(empty_lanes)(&sum);
    return (struct loop_tally){sum.total + (double)marks, passes};
}

#define DEFINE_RANDOM_LOOP(name, alias, inputs, shape, ...)                                 \
    static struct loop_tally OF_TYPE(name##_random)(const struct loop_work *work) {         \
        return OF_TYPE(run_random)((struct operation){KERNEL_##name, inputs, shape}, work); \
    }
KERNELS(DEFINE_RANDOM_LOOP)

#undef vector
