/* From rows to the verdicts of parts, with the second tries that a run would make. */
#include "judge/ledger.h"
#include "results/text.h"
#include "rows.h"
#include "unit.h"

#include <stdlib.h>

enum { MOST_ROWS = 128 };

static struct row rows[MOST_ROWS];
static int row_count;

static struct row *add(struct row row) {
    row.case_ = row_count;
    rows[row_count] = row;
    return &rows[row_count++];
}

static void enter(struct ledger *ledger, struct standards *standards, struct row row,
                  const struct second_try *second_try) {
    judge_row(standards, &row, second_try);
    add_to_ledger(ledger, &row);
}

/* "gpu0 ok, gpu1 faulty". Each row is as fast in its second try. */
static void assert_verdicts(struct standards standards, const char *expected) {
    static const char *const words[] = {"", "ok", "unknown", "faulty", "missing"};
    struct ledger ledger;
    open_ledger(&ledger, &standards, 1, true);
    for (int i = 0; i < row_count; i++) {
        enter(&ledger, &standards, rows[i], NULL);
    }
    compare_evidence(&ledger, false);
    for (int i = 0; i < ledger.retry_count; i++) {
        enter(&ledger, &standards, rows[ledger.retries[i].case_number],
              &ledger.retries[i].second_try);
    }
    compare_evidence(&ledger, true);
    judge_parts(&ledger, true);
    char text[400] = "";
    for (int i = 0; i < ledger.machines->count; i++) {
        struct row row;
        row_clear(&row);
        fill_part_row(&row, ledger.machines, &ledger.machines->parts[i]);
        JOIN(text, ", ", "%s %s", row_places_text(&row.on).text, words[row.verdict]);
    }
    free_ledger(&ledger);
    row_count = 0;
    assert_string_equal(text, expected);
}

static const struct standards health = {.is_health_check = true};

static void add_gpus(int count) {
    for (int gpu = 0; gpu < count; gpu++) {
        add(row_on(GPU(gpu), KERNEL_triad, 100));
    }
}

/* `bad` has a digit for each end of each slow pair: "01 02". */
static void add_pairs(int count, const char *bad) {
    add_gpus(count);
    for (int one = 0; one < count; one++) {
        for (int other = 0; other < count; other++) {
            const char pair[] = {(char)('0' + MIN(one, other)), (char)('0' + MAX(one, other)),
                                 '\0'};
            if (one != other) {
                add(with_peak(link_row(GPU(one), GPU(other), strstr(bad, pair) != NULL ? 10 : 90),
                              100));
            }
        }
    }
}

TEST(a_gpu_fails_when_it_is_over_ten_percent_behind) {
    add_gpus(2);
    rows[1].gbps = 90.1;
    assert_verdicts(health, "gpu0 ok, gpu1 ok");
    add_gpus(2);
    rows[1].gbps = 89.9;
    assert_verdicts(health, "gpu0 ok, gpu1 faulty");
}

TEST(only_other_work_turns_a_shortfall_into_unknown) {
    const finding_set causes[] = {FOUND(NOISY), FOUND(DRIFT), FOUND(POWER_CAP), FOUND(THERMAL),
                                  FOUND(OTHER_PROCESS)};
    for (int i = 0; i < COUNT_OF(causes); i++) {
        add_gpus(2);
        rows[1].findings = causes[i];
        assert_verdicts(health, "gpu0 ok, gpu1 ok");
        add_gpus(2);
        rows[1].findings = causes[i];
        rows[1].gbps = 50;
        assert_verdicts(health, causes[i] == FOUND(OTHER_PROCESS) ? "gpu0 ok, gpu1 unknown"
                                                                  : "gpu0 ok, gpu1 faulty");
    }
}

TEST(a_node_whose_rates_are_all_spoilt_passes_only_by_a_floor) {
    add(row_on(NUMA(0), KERNEL_triad, 10))->findings = FOUND(STARVED);
    assert_verdicts(health, "numa0 unknown");
    add(row_on(NUMA(0), KERNEL_triad, 10))->findings = FOUND(MISPLACED);
    assert_verdicts((struct standards){.floors.min_gbps = 11}, "numa0 unknown");
    add(row_on(NUMA(0), KERNEL_triad, 10))->findings = FOUND(STARVED);
    assert_verdicts((struct standards){.floors.min_gbps = 9}, "numa0 ok");
    add(row_on(NUMA(0), KERNEL_triad, 10))->findings = FOUND(STARVED);
    add(row_on(NUMA(0), KERNEL_read, 10));
    assert_verdicts(health, "numa0 ok");
}

TEST(a_link_must_reach_half_of_the_best_of_its_kind) {
    for (int gbps = 44; gbps <= 46; gbps += 2) {
        add(with_peak(link_row(GPU(0), HOST, 90), 100));
        add(with_peak(link_row(GPU(1), HOST, gbps), 100));
        add(with_peak(link_row(GPU(2), HOST, 20), 25));
        assert_verdicts(health,
                        gbps < 45 ? "gpu0 ok, gpu1 faulty, gpu2 ok" : "gpu0 ok, gpu1 ok, gpu2 ok");
    }
}

TEST(the_fewest_parts_that_explain_the_bad_pairs_are_blamed) {
    add_pairs(4, "01 12 13");
    assert_verdicts(health, "gpu0 ok, gpu1 faulty, gpu2 ok, gpu3 ok");
    add_pairs(4, "01 02 03 12 13");
    assert_verdicts(health, "gpu0 faulty, gpu1 faulty, gpu2 ok, gpu3 ok");
    add_pairs(4, "13 23");
    assert_verdicts(health, "gpu0 ok, gpu1 ok, gpu2 ok, gpu3 faulty");
    add_pairs(4, "01");
    assert_verdicts(health, "gpu0 unknown, gpu1 unknown, gpu2 ok, gpu3 ok, gpu0+gpu1 faulty");
    add_pairs(4, "02 03 12 13");
    assert_verdicts(health,
                    "gpu0 unknown, gpu1 unknown, gpu2 unknown, gpu3 unknown, all-gpus faulty");
    add_pairs(3, "01 02 12");
    assert_verdicts(health, "gpu0 unknown, gpu1 unknown, gpu2 unknown, all-gpus faulty");
}

TEST(a_gpu_that_is_slow_or_busy_itself_explains_its_pairs) {
    add_pairs(2, "01");
    rows[1].gbps = 50;
    assert_verdicts(health, "gpu0 ok, gpu1 faulty");
    add_pairs(2, "01");
    rows[1].findings = FOUND(OTHER_PROCESS);
    assert_verdicts(health, "gpu0 ok, gpu1 unknown");
}

TEST(the_floor_of_the_cpu_is_the_sum_of_its_nodes) {
    for (int floor = 99; floor <= 101; floor += 2) {
        struct standards contract = health;
        contract.floors.min_gbps_of[FLOOR_CPU] = floor;
        add(row_on(NUMA(0), KERNEL_triad, 50));
        add(row_on(NUMA(1), KERNEL_triad, 50));
        assert_verdicts(contract, floor < 100 ? "numa0 ok, numa1 ok"
                                              : "numa0 unknown, numa1 unknown, cpu faulty");
    }
}

TEST(a_kind_of_floor_that_met_no_row_is_missing) {
    struct standards contract = {0};
    contract.floors.min_gbps_of[FLOOR_GPU] = contract.floors.min_gbps_of[FLOOR_PEER_LINK] =
        contract.floors.min_gbps_of[FLOOR_HOST_LINK] = 1;
    add_gpus(1);
    assert_verdicts(contract, "gpu0 ok, all-gpus missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_fails_when_it_is_over_ten_percent_behind),
        cmocka_unit_test(only_other_work_turns_a_shortfall_into_unknown),
        cmocka_unit_test(a_node_whose_rates_are_all_spoilt_passes_only_by_a_floor),
        cmocka_unit_test(a_link_must_reach_half_of_the_best_of_its_kind),
        cmocka_unit_test(the_fewest_parts_that_explain_the_bad_pairs_are_blamed),
        cmocka_unit_test(a_gpu_that_is_slow_or_busy_itself_explains_its_pairs),
        cmocka_unit_test(the_floor_of_the_cpu_is_the_sum_of_its_nodes),
        cmocka_unit_test(a_kind_of_floor_that_met_no_row_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
