/* The order of --random, and its marks. */
#include "base/numbers.h"
#include "kernels/granules.h"
#include "unit.h"

#include <stdlib.h>

static void check_permutation(uint64_t count) {
    const struct shuffle shuffle = shuffle_of(count);
    char *seen = calloc(count, 1);
    for (uint64_t position = 0; position < count; position++) {
        const uint64_t granule = granule_at(shuffle, position);
        assert_true(granule < count && seen[granule] == 0);
        seen[granule] = 1;
    }
    free(seen);
}

TEST(every_count_is_permuted) {
    for (uint64_t count = 1; count < 600; count++) {
        check_permutation(count);
    }
    check_permutation(1 << 20);
    check_permutation((1 << 20) + 1);
    check_permutation(3000017);
}

static int by_value(const void *left, const void *right) {
    const uint64_t one = *(const uint64_t *)left;
    const uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

/* Sorts them, and counts those that equal the one before. */
static int repeats(uint64_t *values, int count) {
    qsort(values, count, sizeof *values, by_value);
    int found = 0;
    for (int i = 1; i < count; i++) {
        found += values[i] == values[i - 1];
    }
    return found;
}

/* A prefetcher needs a distance that recurs, and an open DRAM row or a TLB entry helps only visits
 * that lie near each other. Chance alone gives about STRETCH^2 / 2 / (number of values) repeats. */
static void check_stretch(uint64_t count, uint64_t first) {
    enum { STRETCH = 2048, NEAR = 64, PARTS = 16 };
    const struct shuffle shuffle = shuffle_of(count);
    uint64_t distances[STRETCH];
    uint64_t neighbourhoods[STRETCH];
    int in_part[PARTS] = {0};
    for (int i = 0; i < STRETCH; i++) {
        const uint64_t granule = granule_at(shuffle, first + i);
        assert_true(granule < count);
        distances[i] = granule_at(shuffle, first + i + 1) - granule;
        neighbourhoods[i] = granule / NEAR;
        in_part[granule / divide_up(count, PARTS)]++;
    }
    const uint64_t pairs = STRETCH * STRETCH / 2;
    assert_in_range(repeats(distances, STRETCH), 0, STRETCH / 32);
    assert_in_range(repeats(neighbourhoods, STRETCH), 0, 8 + 2 * pairs * NEAR / count);
    for (int segment = 0; segment < PARTS; segment++) {
        assert_in_range(in_part[segment], STRETCH / PARTS / 2, STRETCH / PARTS * 2);
    }
}

TEST(any_stretch_of_the_order_is_spread_over_the_array_without_a_pattern) {
    static const uint64_t counts[] = {1 << 20, 3000017,    1 << 25,
                                      1 << 29, 5000000011, (uint64_t)1 << 48};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        for (uint64_t first = 0; first < counts[c] - 4096; first += counts[c] / 7) {
            check_stretch(counts[c], first);
        }
    }
}

TEST(the_marks_of_a_pass_are_those_of_its_elements) {
    for (uint64_t granule = 1; granule < 9; granule += 3) {
        uint64_t marks = 0;
        for (uint64_t elements = 0; elements < 70000; elements++) {
            assert_int_equal(marks_in_pass(elements, granule), marks);
            assert_in_range(mark_of(elements / granule), 1, 64 * 64);
            marks += mark_of(elements / granule);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_count_is_permuted),
        cmocka_unit_test(any_stretch_of_the_order_is_spread_over_the_array_without_a_pattern),
        cmocka_unit_test(the_marks_of_a_pass_are_those_of_its_elements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
