/* Split arrays: every item has one place, and the segments are worked on in their proportions. */
#include "cpu/workload.h"
#include "job/job.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>

static const struct split splits[] = {
    {1, 1, {1}},    {3, 3, {1, 1, 1}},    {2, 4, {3, 1}},
    {2, 8, {1, 7}}, {2, 1001, {1000, 1}}, {4, 110, {7, 100, 1, 2}},
};

TEST(items_are_dealt_in_order_and_never_far_from_the_weights) {
    for (const struct split *split = splits; split < splits + COUNT_OF(splits); split++) {
        uint64_t dealt[MAX_SEGMENTS] = {0};
        for (uint64_t items = 1; items < 2500; items++) {
            uint64_t item = items - 1;
            const uint32_t taker = deal_item(split, &item);
            assert_int_equal(item, dealt[taker]++);
            for (uint32_t segment = 0; segment < split->segments; segment++) {
                assert_int_equal(dealt_to(split, segment, items), dealt[segment]);
                const double exact = (double)(items * split->weight[segment]) / split->total;
                assert_true(fabs((double)dealt[segment] - exact) < split->segments);
            }
        }
    }
}

TEST(the_largest_array_is_dealt_exactly) {
    const struct split split = {2, 2 * MAX_WEIGHT - 1, {MAX_WEIGHT, MAX_WEIGHT - 1}};
    const uint64_t rounds = (uint64_t)MOST_BYTES / sizeof(float) / split.total;
    assert_int_equal(dealt_to(&split, 1, rounds * split.total), rounds * split.weight[1]);
}

static struct buffer buffers[2];
static uint64_t lengths[2], done[2];
static double widest_gap; /* between the fractions of the two segments that are done */

static struct loop_tally watch(const struct loop_work *work) {
    const int segment = work->array[ARRAY_A] == buffers[1].data;
    assert_int_equal(work->chunk.first, done[segment]);
    assert_int_equal(work->chunk.first * work->element_bytes % LINE_BYTES, 0);
    done[segment] += work->chunk.count;
    widest_gap = fmax(widest_gap, fabs((double)done[0] / (double)lengths[0] -
                                       (double)done[1] / (double)lengths[1]));
    return (struct loop_tally){.passes = work->passes};
}

TEST(a_thread_keeps_both_memories_busy_throughout_a_pass) {
    static const uint16_t weights[][2] = {{3, 1}, {1, 9}, {1000, 1}};
    static char memory[2];
    for (int i = 0; i < COUNT_OF(weights); i++) {
        const struct job job = {
            .kernel = &kernels[KERNEL_read],
            .side[SIDE_FROM] = {.weight = {weights[i][0], weights[i][1]}, .count = 2},
            .segments = 2,
            .processor.threads = 1,
            .element_bytes = 8,
            .elements = 10000019,
            .step = 1};
        struct task task = {.job = &job};
        for (int segment = 0; segment < 2; segment++) {
            buffers[segment].data = &memory[segment];
            task.array[ARRAY_A][segment] = &buffers[segment];
            lengths[segment] = touched_in_segment(&job, segment).count;
            done[segment] = 0;
        }
        widest_gap = 0;
        struct workload workload = {.loop = watch};
        const struct sample sample = {.task = &task, .request = {.passes = 1, .slices = 1}};
        assert_true(workload_open(&workload, &job));
        workload_divide(&workload, &sample);
        (void)workload_run(&workload, &(struct member){.job = &job, .count = 1});
        assert_int_equal(workload_passes_done(&workload), 1);
        workload_close(&workload);

        assert_int_equal(lengths[0] + lengths[1], job.elements);
        assert_int_equal(lengths[1],
                         job.elements * weights[i][1] / (weights[i][0] + weights[i][1]));
        assert_memory_equal(done, lengths, sizeof done);
        assert_true(widest_gap < 0.01);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_are_dealt_in_order_and_never_far_from_the_weights),
        cmocka_unit_test(the_largest_array_is_dealt_exactly),
        cmocka_unit_test(a_thread_keeps_both_memories_busy_throughout_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
