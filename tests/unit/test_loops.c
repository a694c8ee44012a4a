/* Every loop of every instruction set against plain arithmetic, on values of this file's own. */
#include "cpu/loops.h"
#include "job/job.h"
#include "reference.h"
#include "unit.h"

#include <stdlib.h>

enum { GUARD = 64, PASSES = 2, SCALAR = 5 };

static size_t size_of(int type) {
    return type == TYPE_FLOAT ? sizeof(float) : sizeof(double);
}

static double get(const void *data, int type, uint64_t i) {
    return type == TYPE_FLOAT ? ((const float *)data)[i] : ((const double *)data)[i];
}

static void put(void *data, int type, uint64_t i, double value) {
    if (type == TYPE_FLOAT) {
        ((float *)data)[i] = (float)value;
    } else {
        ((double *)data)[i] = value;
    }
}

static double input(int array, uint64_t i) {
    return (double)(1 + (i * (2 * array + 3) + array * 7) % 61);
}

static void *allocate(uint64_t elements, int type) {
    return aligned_alloc(LINE_BYTES, round_up(elements * size_of(type), LINE_BYTES));
}

/* In chunks of one to 64 lines or granules, the last one first. */
static struct loop_tally run_in_chunks(loop_function *loop, int type, struct loop_work work) {
    const uint64_t line = work.granule > 0 ? 1 : LINE_BYTES / size_of(type);
    struct loop_tally total = {.passes = work.passes};
    for (uint64_t end = divide_up(work.count, MAX(work.granule, 1)); end > 0;
         end = work.chunk.first) {
        const uint64_t lines = divide_up(end, line);
        work.chunk.first = (lines - MIN(lines, 1 + lines * 37 % 64)) * line;
        work.chunk.count = end - work.chunk.first;
        const struct loop_tally tally = loop(&work);
        total = (struct loop_tally){total.sum + tally.sum, MIN(total.passes, tally.passes)};
    }
    return total;
}

/* Elements between the touched ones and after the last must keep their values. */
static void check_loop(const struct loop_set *loops, int kernel, int type, int form,
                       struct loop_work work) {
    const uint64_t length = work.count * work.step + GUARD;
    for (int array = 0; array < ARRAY_COUNT; array++) {
        work.array[array] = has_array(&kernels[kernel], array) ? allocate(length, type) : NULL;
        for (uint64_t i = 0; i < length && work.array[array] != NULL; i++) {
            put(work.array[array], type, i, input(array, i));
        }
    }
    work.passes = PASSES;
    work.scalar = SCALAR;
    loop_function *const loop = loops->loop[kernel][type][form];
    const struct loop_tally tally =
        work.chunk.count == work.count ? loop(&work) : run_in_chunks(loop, type, work);
    double sum = 0;
    for (uint64_t i = 0; i < length; i++) {
        double v[ARRAY_COUNT];
        for (int array = 0; array < ARRAY_COUNT; array++) {
            v[array] = input(array, i);
        }
        for (int pass = 0; pass < PASSES && i % work.step == 0 && i < length - GUARD; pass++) {
            v[ARRAY_Z] = reference(kernel, SCALAR, v);
            sum += work.array[ARRAY_Z] == NULL ? v[ARRAY_Z] : 0;
            sum += work.granule > 0 ? mark_of(work.first_granule + i / work.granule) : 0;
        }
        if (work.array[ARRAY_Z] != NULL && get(work.array[ARRAY_Z], type, i) != v[ARRAY_Z]) {
            fail_msg("%s, type %d, form %d, %u streams: z[%zu] of %zu is %g, not %g",
                     kernels[kernel].name, type, form, work.streams, (size_t)i, (size_t)work.count,
                     get(work.array[ARRAY_Z], type, i), v[ARRAY_Z]);
        }
    }
    assert_int_equal(tally.passes, PASSES);
    assert_int_equal((uint64_t)tally.sum, (uint64_t)sum);
    for (int array = 0; array < ARRAY_COUNT; array++) {
        free(work.array[array]);
    }
}

static void check_forms(const struct loop_set *loops, int kernel, int type, uint64_t count) {
    static const uint32_t shapes[][2] = {{1, 0}, {3, 2048}, {8, 0}};
    for (int form = 0; form < LOOP_RANDOM; form++) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            struct loop_work work = {.count = count,
                                     .step = form == LOOP_STRIDED ? shapes[i][0] : 1,
                                     .streams = shapes[i][0],
                                     .prefetch_bytes = shapes[i][1]};
            check_loop(loops, kernel, type, form, work);
            work.chunk.count = count;
            check_loop(loops, kernel, type, form, work);
        }
    }
}

static void check_random(const struct loop_set *loops, int kernel, int type, uint64_t count) {
    static const uint64_t granules[] = {1, 3, 8, 16, 48, 77};
    static const uint32_t prefetch_bytes[] = {0, 64, 2048, 65536};
    for (int g = 0; g < COUNT_OF(granules); g++) {
        const uint64_t shape = g + kernel + count;
        check_loop(loops, kernel, type, LOOP_RANDOM,
                   (struct loop_work){.count = count,
                                      .step = 1,
                                      .granule = granules[g],
                                      .first_granule = 4000,
                                      .prefetch_bytes = prefetch_bytes[shape % 4],
                                      .streaming = shape % 3 == 0});
    }
}

/* The largest terms overflow float's exact range soonest. */
static void check_long_float_sums(const struct loop_set *loops) {
    static const uint64_t counts[] = {15, 127, 1000, 300007};
    for (int c = 0; c < COUNT_OF(counts); c++) {
        struct loop_work work = {
            .count = counts[c], .step = 1, .passes = c < 3 ? 10000 : 5, .streams = 32};
        work.chunk.count = work.count;
        work.array[ARRAY_A] = work.array[ARRAY_B] = allocate(work.count, TYPE_FLOAT);
        for (uint64_t i = 0; i < work.count; i++) {
            put(work.array[ARRAY_A], TYPE_FLOAT, i, 63);
        }
        for (int form = 0; form < LOOP_RANDOM; form++) {
            const double sum = loops->loop[KERNEL_dot][TYPE_FLOAT][form](&work).sum;
            assert_int_equal((uint64_t)sum, work.count * work.passes * 63 * 63);
        }
        work.granule = LINE_BYTES / sizeof(float);
        work.chunk.count = divide_up(work.count, work.granule);
        assert_int_equal((uint64_t)loops->loop[KERNEL_dot][TYPE_FLOAT][LOOP_RANDOM](&work).sum,
                         (work.count * 63 * 63 + marks_in_pass(work.count, work.granule)) *
                             work.passes);
        free(work.array[ARRAY_A]);
    }
}

/* Numbered from beyond 2^32, where a 32-bit index would wrap. */
static void check_patterns(const struct loop_set *loops, int type) {
    const struct pattern pattern = {.content = CONTENT_INITIAL,
                                    .kernel = KERNEL_read,
                                    .array = ARRAY_A,
                                    .type = type,
                                    .first = ((uint64_t)1 << 32) - 7,
                                    .count = 2500,
                                    .step = 3};
    const struct span all = {0, pattern.count};
    void *data = allocate(pattern.count * pattern.step, type);
    loops->fill[type](data, &pattern, all);
    uint64_t terms = 0;
    for (uint64_t i = 0; i < pattern.count; i++) {
        assert_true(get(data, type, 3 * i) == initial_value(ARRAY_A, pattern.first + i));
        terms += (uint64_t)get(data, type, 3 * i);
    }
    struct comparison found = loops->compare[type](data, &pattern, all);
    assert_int_equal(found.wrong, 0);
    assert_int_equal(found.terms, terms);
    put(data, type, 3 * 1500, NAN);
    put(data, type, 3 * 2499, 0);
    found = loops->compare[type](data, &pattern, (struct span){1000, 1500});
    assert_int_equal(found.wrong, 2);
    assert_int_equal(found.first_wrong, 1500);
    free(data);
}

static void check_instruction_set(void **state) {
    static const uint64_t counts[] = {0, 1, 15, 31, 127, 128, 255, 1025, 4099};
    const struct loop_set *loops = loops_for(*(const int *)*state);
    if (loops == NULL) {
        print_message("this processor lacks it\n");
        skip();
        return;
    }
    for (int type = 0; type < TYPE_COUNT; type++) {
        for (int kernel = 0; kernel < LOOP_KERNEL_COUNT; kernel++) {
            for (int c = 0; c < COUNT_OF(counts); c++) {
                check_forms(loops, kernel, type, counts[c]);
                check_random(loops, kernel, type, counts[c]);
            }
        }
        /* Long streams are shortened so that they are not a power of two apart. */
        check_loop(loops, KERNEL_nstream, type, LOOP_STREAMING,
                   (struct loop_work){.count = 1000003, .step = 1, .streams = 2});
        check_patterns(loops, type);
    }
    check_long_float_sums(loops);
}

int main(void) {
    int isas[ISA_COUNT];
    struct CMUnitTest tests[ISA_COUNT];
    for (int isa = 0; isa < ISA_COUNT; isa++) {
        isas[isa] = isa;
        tests[isa] = (struct CMUnitTest){.name = value_name(AXIS_ISA, isa),
                                         .test_func = check_instruction_set,
                                         .initial_state = &isas[isa]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
