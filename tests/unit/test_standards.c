/* One row against each standard, at both sides of its edge. */
#include "judge/similar.h"
#include "judge/standards.h"
#include "rows.h"
#include "unit.h"

static struct row judged(struct standards standards, struct row row) {
    judge_row(&standards, &row, NULL);
    return row;
}

static const struct standards health = {.is_health_check = true};

static int health_status(struct row row) {
    return judged(health, row).status;
}

static struct row gpu_read(double percent) {
    return with_peak(row_on(GPU(0), KERNEL_read, percent), 100);
}

static struct row upload(double percent) {
    return with_peak(link_row(GPU(0), HOST, percent), 100);
}

TEST(a_gpu_must_read_at_65_percent_of_its_pin_rate) {
    assert_int_equal(health_status(gpu_read(65.1)), ROW_OK);
    assert_int_equal(judged(health, gpu_read(65.1)).context.met, MET_BUILT_IN);
    assert_int_equal(health_status(gpu_read(64.9)), ROW_SLOW);
    assert_int_equal(judged(health, gpu_read(64.9)).findings, FOUND(UNDER_PEAK));
    assert_int_equal(judged((struct standards){0}, gpu_read(1)).status, ROW_OK);
}

TEST(no_finding_excuses_a_shortfall) {
    for (int i = 0; i < FINDING_COUNT; i++) {
        struct row row = gpu_read(45);
        row.findings = (finding_set)1 << i;
        const bool is_exempt =
            i == FINDING_OVERSUBSCRIBED || i == FINDING_SLICE || i == FINDING_CUT_SHORT;
        assert_int_equal(health_status(row), is_exempt ? ROW_OK : ROW_SLOW);
        assert_int_equal(judged(health, row).context.met, 0);
        assert_int_equal(interference(&row) != 0, i == FINDING_STARVED || i == FINDING_MISPLACED ||
                                                      i == FINDING_OTHER_PROCESS);
    }
}

TEST(only_an_option_that_can_slow_a_gpu_exempts_it) {
    struct row row = gpu_read(24);
    row.asked[AXIS_TYPE] = TYPE_DOUBLE;
    row.asked[AXIS_LAUNCH] = LAUNCH_FUSED;
    row.asked[AXIS_BLOCKS] = AUTO;
    assert_int_equal(health_status(row), ROW_SLOW);
    const enum axis_id slowing[] = {AXIS_BLOCKS, AXIS_BLOCK_SIZE, AXIS_RANDOM, AXIS_LAUNCH};
    for (int i = 0; i < COUNT_OF(slowing); i++) {
        struct row slowed = row;
        slowed.asked[slowing[i]] = 1;
        assert_int_equal(slowing_option(&slowed), slowing[i]);
        assert_int_equal(health_status(slowed), ROW_OK);
        assert_int_equal(judged(health, slowed).context.met, 0);
    }
    row.findings = FOUND(SLICE);
    assert_int_equal(health_status(row), ROW_OK);
}

TEST(a_link_alone_must_reach_a_third_of_its_peak) {
    assert_int_equal(health_status(upload(33.4)), ROW_OK);
    assert_int_equal(judged(health, upload(33.2)).findings, FOUND(UNDER_LINK));
    assert_int_equal(health_status(with_peak(link_row(GPU(0), GPU(1), 33.2), 100)), ROW_SLOW);
}

TEST(other_links_are_left_to_a_reference) {
    struct row rows[7];
    for (int i = 0; i < COUNT_OF(rows); i++) {
        rows[i] = upload(5);
    }
    rows[0].both_ways = true;
    rows[1].joined.places.count = 2;
    rows[2].asked[AXIS_BACKEND] = BACKEND_HOST;
    rows[3].context.is_confidential = true;
    rows[4].asked[AXIS_SIZE] = 4096;
    rows[4].seconds = 99e-6;
    rows[5] = with_peak(link_row(GPU(0), GPU(1), 5), 100);
    rows[5].context.over_nvlink = false;
    set_place(&rows[6].from, NUMA(2));
    for (int i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(health_status(rows[i]), ROW_OK);
    }
    rows[4].seconds = 101e-6;
    assert_int_equal(health_status(rows[4]), ROW_SLOW);
}

TEST(only_the_pcie_links_of_four_ranks_may_share_one) {
    struct row row = upload(8.4);
    row.context.local_ranks = 4;
    assert_int_equal(health_status(row), ROW_OK);
    row.link_gbps = 8.2;
    assert_int_equal(health_status(row), ROW_SLOW);
    row = with_peak(link_row(GPU(0), GPU(1), 33.2), 100);
    row.context.local_ranks = 4;
    assert_int_equal(health_status(row), ROW_SLOW);
}

TEST(a_lower_generation_is_a_fault_under_half_the_peak) {
    for (int percent = 49; percent <= 51; percent += 2) {
        struct row row = upload(percent);
        row.findings = FOUND(SLOW_LINK);
        assert_int_equal(judged((struct standards){.floors.min_gbps = 1}, row).status,
                         percent < 50 ? ROW_SLOW : ROW_OK);
    }
}

TEST(the_highest_floor_applies) {
    const struct standards floors = {.floors = {.min_gbps = 70, .min_peak = 80}};
    assert_int_equal(judged(floors, gpu_read(80)).status, ROW_OK);
    assert_int_equal(judged(floors, gpu_read(79.9)).status, ROW_SLOW);
    assert_float_equal(judged(floors, gpu_read(79.9)).floor_gbps, 80, 1e-9);
    assert_int_equal(judged(floors, row_on(GPU(0), KERNEL_read, 75)).findings, FOUND(UNCHECKED));
}

TEST(a_floor_by_kind_applies_to_that_kind_alone) {
    const struct row rows[FLOOR_KIND_COUNT] = {[FLOOR_GPU] = gpu_read(50),
                                               [FLOOR_CPU] = row_on(HOST, KERNEL_copy, 50),
                                               [FLOOR_HOST_LINK] = upload(50),
                                               [FLOOR_PEER_LINK] = link_row(GPU(0), GPU(1), 50)};
    for (int kind = 0; kind < FLOOR_KIND_COUNT; kind++) {
        struct standards floors = {0};
        floors.floors.min_gbps_of[kind] = 51;
        for (int i = 0; i < COUNT_OF(rows); i++) {
            struct row in_cache = rows[i];
            in_cache.findings = FOUND(IN_CACHE);
            assert_int_equal(judged(floors, rows[i]).status, i == kind ? ROW_SLOW : ROW_OK);
            assert_int_equal(floor_kind_of(&in_cache, false), FLOOR_KIND_COUNT);
        }
    }
}

static enum standing standing_of_last(const double *speeds, int count, double spread) {
    double copy[16];
    memcpy(copy, speeds, count * sizeof *copy);
    const struct group_standard group = standard_of_group(copy, count, spread);
    return standing_in(&group, speeds[count - 1]);
}

#define STANDING(spread, ...)                                                                  \
    standing_of_last((const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})), \
                     spread)

TEST(five_percent_behind_is_slower_unless_the_group_is_noisier) {
    assert_int_equal(STANDING(NAN, 100, 95.1), LEVEL);
    assert_int_equal(STANDING(NAN, 100, 94.9), SLOWER);
    assert_int_equal(STANDING(0.08, 100, 92.1), LEVEL);
    assert_int_equal(STANDING(0.08, 100, 91.9), SLOWER);
    /* The median deviation is 1%, which allows 7.4%. */
    assert_int_equal(STANDING(0, 101, 101, 100, 99, 92.7), LEVEL);
    assert_int_equal(STANDING(0, 101, 101, 100, 99, 92.5), SLOWER);
}

TEST(half_of_a_group_can_be_named_and_more_is_not_judged) {
    assert_int_equal(STANDING(0, 100, 100, 50, 50), SLOWER);
    assert_int_equal(STANDING(0, 100, 50, 50), NOT_JUDGED);
    assert_int_equal(STANDING(0, 100, 90.1, 90.1), LEVEL);
    assert_int_equal(STANDING(0, 100, 89.9, 89.9), NOT_JUDGED);
    assert_int_equal(STANDING(0, 50, 50, 100), LEVEL);
    assert_int_equal(STANDING(0, 100, 100, 95, 70, 70), NOT_JUDGED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_must_read_at_65_percent_of_its_pin_rate),
        cmocka_unit_test(no_finding_excuses_a_shortfall),
        cmocka_unit_test(only_an_option_that_can_slow_a_gpu_exempts_it),
        cmocka_unit_test(a_link_alone_must_reach_a_third_of_its_peak),
        cmocka_unit_test(other_links_are_left_to_a_reference),
        cmocka_unit_test(only_the_pcie_links_of_four_ranks_may_share_one),
        cmocka_unit_test(a_lower_generation_is_a_fault_under_half_the_peak),
        cmocka_unit_test(the_highest_floor_applies),
        cmocka_unit_test(a_floor_by_kind_applies_to_that_kind_alone),
        cmocka_unit_test(five_percent_behind_is_slower_unless_the_group_is_noisier),
        cmocka_unit_test(half_of_a_group_can_be_named_and_more_is_not_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
