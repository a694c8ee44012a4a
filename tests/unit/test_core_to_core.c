/* The lines show how many hops were made. */
#include "job/job.h"
#include "unit.h"

#include <omp.h>

enum { ELEMENTS = 1024 };

static bool verifies(uint32_t made, uint32_t claimed) {
    static uint64_t lines[ELEMENTS];
    memset(lines, 0xFF, sizeof lines);
    const struct job job = {.kernel = &kernels[KERNEL_core_to_core],
                            .element_bytes = 8,
                            .elements = ELEMENTS,
                            .step = 8};
    struct buffer buffer = {.data = lines};
    struct task task = {.job = &job, .array[ARRAY_A][0] = &buffer};
    uint32_t counted[2] = {0};
#pragma omp parallel num_threads(2)
    counted[omp_get_thread_num()] =
        job.kernel->kind->cpu_exchange(&task, omp_get_thread_num(), 0, HANDSHAKE_PASSES + made);
    assert_int_equal(counted[0], HANDSHAKE_PASSES + made);
    assert_int_equal(counted[1], HANDSHAKE_PASSES + made);
    const struct sample sample = {.task = &task, .request.passes = claimed};
    return job.kernel->kind->check_sample(&sample, &(struct error){0});
}

TEST(only_the_passes_that_were_made_verify) {
    assert_true(verifies(1, 1));
    assert_true(verifies(9, 9));
    assert_false(verifies(0, 1));
    assert_false(verifies(9, 8));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_passes_that_were_made_verify)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
