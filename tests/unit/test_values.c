/* The values that the checker expects, and the order of the chase. */
#include "job/job.h"
#include "reference.h"
#include "unit.h"

#include <stdlib.h>

TEST(initial_values_run_from_1_to_64_and_differ_between_arrays) {
    enum { COUNT = 10000 };
    for (int array = 0; array < ARRAY_COUNT; array++) {
        int like_next_array = 0;
        int like_neighbour = 0;
        int like_wrapped = 0;
        for (uint64_t i = 0; i < COUNT; i++) {
            const int32_t value = initial_value(array, i);
            assert_in_range(value, 1, 64);
            like_next_array += value == initial_value((array + 1) % ARRAY_COUNT, i);
            like_neighbour += value == initial_value(array, i + 1);
            like_wrapped += value == initial_value(array, i + ((uint64_t)1 << 32));
        }
        assert_in_range(like_next_array, 0, COUNT / 10);
        assert_in_range(like_neighbour, 0, COUNT / 10);
        assert_in_range(like_wrapped, 0, COUNT / 10);
    }
}

static void check_expected_value(const struct kernel *kernel, uint64_t index, int passes) {
    double v[ARRAY_COUNT];
    for (int array = 0; array < ARRAY_COUNT; array++) {
        v[array] = initial_value(array, index);
    }
    for (int pass = 0; pass < passes; pass++) {
        v[ARRAY_Z] = (float)reference(kernel->id, kernel->scalar, v);
    }
    assert_true(expected_value(kernel->id, hashes_at(index), passes) == v[ARRAY_Z]);
    assert_true(kernel->shape != SHAPE_UPDATE || v[ARRAY_Z] != initial_value(ARRAY_Z, index));
}

TEST(expected_values_are_what_repeated_passes_give_in_float) {
    for (const struct kernel *kernel = kernels; is_tuned(kernel); kernel++) {
        for (uint64_t i = 0; i < 200; i++) {
            check_expected_value(kernel, i, 1);
            check_expected_value(kernel, i << 31, 7);
            check_expected_value(kernel, i, kernel->shape == SHAPE_UPDATE ? MAX_UPDATE_PASSES : 3);
        }
    }
}

TEST(no_scalar_hides_a_term) {
    static const int scaled[] = {KERNEL_write,  KERNEL_mul,   KERNEL_triad,
                                 KERNEL_update, KERNEL_daxpy, KERNEL_nstream};
    for (int i = 0; i < COUNT_OF(scaled); i++) {
        assert_true(kernels[scaled[i]].scalar != 0 && kernels[scaled[i]].scalar != 1);
    }
}

TEST(the_chase_visits_every_node_once_per_lap) {
    static const uint64_t sizes[] = {1, 2, 3, 63, 64, 65, 251, 1000, 4096, 100003};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        const uint64_t nodes = sizes[s];
        char *seen = test_calloc(nodes, 1);
        for (uint64_t position = 0; position < nodes; position++) {
            const uint64_t node = chase_node(position, nodes);
            assert_in_range(node, 0, nodes - 1);
            assert_int_equal(seen[node]++, 0);
            assert_int_equal(chase_node(position + nodes, nodes), node);
        }
        test_free(seen);
    }
}

TEST(the_chase_has_no_stride_that_a_prefetcher_could_follow) {
    enum { NODES = 1 << 16 };
    int predictable = 0;
    for (uint64_t position = 0; position < NODES; position++) {
        const int64_t here = (int64_t)chase_node(position + 1, NODES);
        const int64_t last_hop = here - (int64_t)chase_node(position, NODES);
        const int64_t next_hop = (int64_t)chase_node(position + 2, NODES) - here;
        predictable += next_hop == last_hop || llabs(next_hop) < 64;
    }
    assert_in_range(predictable, 0, NODES / 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(initial_values_run_from_1_to_64_and_differ_between_arrays),
        cmocka_unit_test(expected_values_are_what_repeated_passes_give_in_float),
        cmocka_unit_test(no_scalar_hides_a_term),
        cmocka_unit_test(the_chase_visits_every_node_once_per_lap),
        cmocka_unit_test(the_chase_has_no_stride_that_a_prefetcher_could_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
