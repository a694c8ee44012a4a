/* Equal time: threads of any speed do the sample's work between them, and end together. */
#include "cpu/workload.h"
#include "unit.h"

#include <math.h>

enum { THREADS = 4, SMALLEST = 8 };

static struct share shares[THREADS];
static struct pool pool;
static const struct division division = {.shares = shares, .count = THREADS, .smallest = SMALLEST};

struct outcome {
    double first_end, last_end;
    uint64_t done;
};

/* Whichever thread is free first takes the next portion. Each must go on where its last one ended.
 */
static struct outcome run(const uint64_t *lengths, const double *speeds, uint32_t passes,
                          uint32_t most_passes, bool whole_passes) {
    double clock[THREADS] = {0};
    uint64_t position[THREADS] = {0};
    for (int i = 0; i < THREADS; i++) {
        shares[i].span = (struct span){0, lengths[i]};
        shares[i].taken = 0;
    }
    fill_pool(&pool, &division, passes, most_passes, whole_passes);
    struct outcome outcome = {INFINITY, 0, 0};
    for (int running = THREADS; running > 0;) {
        int next = 0;
        for (int i = 0; i < THREADS; i++) {
            next = clock[i] < clock[next] ? i : next;
        }
        struct portion portion;
        if (!take_portion(&pool, &division, next, &portion)) {
            outcome.first_end = fmin(outcome.first_end, clock[next]);
            outcome.last_end = clock[next];
            clock[next] = INFINITY;
            running--;
            continue;
        }
        assert_int_equal(portion.chunk.first, position[next] % lengths[next]);
        assert_int_equal(portion.chunk.first % SMALLEST, 0);
        assert_true(portion.chunk.count == lengths[next] || (portion.passes == 1 && !whole_passes));
        const uint64_t work = portion.passes * portion.chunk.count;
        position[next] += work;
        outcome.done += work;
        clock[next] += (double)work / speeds[next];
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(shares[i].taken, position[i]);
        assert_in_range(position[i], lengths[i], most_passes * lengths[i]);
    }
    return outcome;
}

static const double one_slow[THREADS] = {1, 1.1, 0.3, 0.9};

TEST(the_threads_do_the_counted_passes_and_less_than_one_more) {
    static const uint64_t lengths[][THREADS] = {
        {8, 1, 0, 0}, {64, 64, 64, 63}, {100000, 100000, 99992, 99985}};
    static const uint32_t counts[] = {1, 2, 3, 8, 66, 32767};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        const uint64_t pass = lengths[i][0] + lengths[i][1] + lengths[i][2] + lengths[i][3];
        for (int k = 0; k < 2 * COUNT_OF(counts); k++) {
            const struct outcome outcome = run(lengths[i], one_slow, counts[k / 2], 32767, k % 2);
            assert_int_equal(outcome.done / pass, counts[k / 2]);
        }
    }
}

TEST(a_slow_core_costs_only_its_own_share) {
    static const uint64_t lengths[THREADS] = {100000, 100000, 100000, 100000};
    for (uint32_t passes = 8; passes < 10000; passes *= 9) {
        const struct outcome outcome = run(lengths, one_slow, passes, INT32_MAX, false);
        const double rate = (double)passes * THREADS * 100000 / outcome.last_end;
        assert_true(rate <= 3.3 && rate > 0.97 * 3.3);
        assert_true(outcome.first_end > 0.96 * outcome.last_end);
    }
}

TEST(catching_up_ends_the_pass_under_way_and_then_makes_whole_ones) {
    shares[0].span = (struct span){0, 1001};
    shares[0].taken = 2 * 1001 + 16;
    struct portion portion;
    assert_true(catch_up(&division, 0, 7, &portion));
    assert_true(portion.chunk.first == 16 && portion.chunk.count == 985 && portion.passes == 1);
    assert_true(catch_up(&division, 0, 7, &portion));
    assert_true(portion.chunk.count == 1001 && portion.passes == 4);
    assert_false(catch_up(&division, 0, 7, &portion));
}

/* The pool counts granules, so a short one would be paid as a whole one. */
TEST(random_access_is_pooled_only_if_its_last_granule_is_whole) {
    for (int extra = 0; extra <= 1; extra++) {
        const struct job job = {
            .kernel = &kernels[KERNEL_read],
            .asked[AXIS_RANDOM] = 4096,
            .segments = 1,
            .processor = {.threads = 2, .line_bytes = 64, .last_cache_bytes = MIB},
            .element_bytes = 8,
            .elements = 1024 + extra,
            .step = 1};
        struct task task = {.job = &job};
        const struct sample sample = {.task = &task, .request = {.passes = 9, .slices = 1}};
        struct workload workload = {.loop = loops_for(ISA_PORTABLE)->loop[0][0][LOOP_RANDOM]};
        assert_true(workload_open(&workload, &job));
        workload_divide(&workload, &sample);
        assert_int_equal(workload.equal_time, extra == 0);
        workload_close(&workload);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_threads_do_the_counted_passes_and_less_than_one_more),
        cmocka_unit_test(a_slow_core_costs_only_its_own_share),
        cmocka_unit_test(catching_up_ends_the_pass_under_way_and_then_makes_whole_ones),
        cmocka_unit_test(random_access_is_pooled_only_if_its_last_granule_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
