/* The table of a many-rank run, fed with rows of a cluster that no test machine has. */
#include "report/layout.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS = 1000, SCREEN_LINES = 24 };

typedef double speed_of(int rank, int gpu);

static struct row job_row(int rank, int gpu, int kernel, double gbps) {
    struct row row;
    row_clear(&row);
    row.status = isnan(gbps) ? ROW_FAILED : ROW_OK;
    row.context = (struct row_context){.in_near_memory = true, .relative = {"own", "own"}};
    row.rank = rank;
    row.case_ = gpu * KERNEL_COUNT + kernel;
    row.gbps = gbps;
    SET_TEXT(row.host, "node%d", rank);
    SET_TEXT(row.asked[AXIS_KERNEL], "%s", kernels[kernel].name);
    SET_TEXT(row.asked[AXIS_BACKEND], "device");
    SET_TEXT(row.device, "%s", gbps < 500 ? "Small GPU" : "Large GPU");
    SET_TEXT(row.on, "gpu%d", gpu);
    SET_TEXT(row.joined, "gpu%d", gpu);
    SET_TEXT(row.from, "gpu%d", gpu);
    SET_TEXT(row.to, "gpu%d", gpu);
    return row;
}

static char *table_of(int gpus_per_rank, int kernel_count, speed_of *speed) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    const struct machine machine = {.host = "node0"};
    fleet_format.begin(out, &(struct run_facts){.machine = &machine, .label = "", .ranks = RANKS});
    static struct verdict verdict;
    for (int gpu = 0; gpu < gpus_per_rank; gpu++) {
        for (int kernel = 0; kernel < kernel_count; kernel++) {
            for (int rank = 0; rank < RANKS; rank++) {
                const struct row row = job_row(rank, gpu, kernel, speed(rank, gpu));
                compare_row(&verdict.like, &row);
                assert_true(fleet_format.row(out, &row, NULL));
            }
            assert_true(fleet_format.end_case(out));
        }
    }
    find_outliers(&verdict.like);
    fleet_format.end(out, &verdict);
    free_comparisons(&verdict.like);
    assert_int_equal(fclose(out), 0);
    return text;
}

static int count_of(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)) != NULL; text++) {
        count++;
    }
    return count;
}

static void assert_one_screen(const char *text) {
    assert_in_range(count_of(text, "\n"), 1, SCREEN_LINES);
    for (; *text != '\0'; text = strchr(text, '\n') + 1) {
        assert_in_range(strcspn(text, "\n"), 0, SCREEN_COLUMNS);
    }
}

/* Within 2% of 1000. */
static double healthy(int rank, int gpu) {
    return 980 + (rank * 7 + gpu * 13) % 41;
}

static double one_slow(int rank, int gpu) {
    return rank == 617 && gpu == 2 ? 850 : healthy(rank, gpu);
}

static double many_slow_and_one_failed(int rank, int gpu) {
    return rank == 999 ? NAN : rank % 20 == 0 ? 600 + rank / 20.0 : healthy(rank, gpu);
}

static double two_models(int rank, int gpu) {
    return healthy(rank, gpu) / (rank % 10 == 0 ? 4 : 1);
}

TEST(a_healthy_cluster_has_a_line_per_kernel_and_no_name) {
    char *text = table_of(4, 9, healthy);
    assert_one_screen(text);
    assert_int_equal(count_of(text, "  4000    980.0   1000.0   1020.0"), 9);
    assert_int_equal(count_of(text, "node"), 0);
    assert_int_equal(count_of(text, "No host or GPU is well below"), 1);
    free(text);
}

TEST(one_slow_gpu_in_4000_is_named) {
    char *text = table_of(4, 9, one_slow);
    assert_one_screen(text);
    assert_int_equal(count_of(text, "SLOW node617 gpu2 (rank 617): 15% slower than the others"), 1);
    assert_int_equal(count_of(text, "node"), 1);
    free(text);
}

TEST(many_suspects_stay_on_one_screen_with_the_gravest_first) {
    char *text = table_of(1, 9, many_slow_and_one_failed);
    assert_one_screen(text);
    assert_non_null(strstr(text, "\n\nFAILED node999 gpu0"));
    assert_ptr_equal(strstr(text, "SLOW "), strstr(text, "SLOW node0 "));
    assert_non_null(strstr(text, "and 46 more"));
    free(text);
}

TEST(a_slower_model_is_compared_only_with_itself) {
    char *text = table_of(1, 2, two_models);
    assert_one_screen(text);
    assert_int_equal(count_of(text, "Small GPU"), 1);
    assert_int_equal(count_of(text, "Large GPU"), 1);
    assert_int_equal(count_of(text, "SLOW"), 0);
    free(text);
}

static void a_matrix_of_ranks_shows_each_pairs_worst_machine(void **state) {
    (void)state;
    /* By machine, and by the rank that runs. */
    static const double rates[][2] = {{700, 800}, {600, NAN}, {900, 550}};
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    for (int rank = 0; rank < 2 * COUNT_OF(rates); rank++) {
        struct row row = job_row(rank, 0, KERNEL_read, rates[rank / 2][rank % 2]);
        row.local_rank = rank % 2;
        row.context.runner.kind = PLACE_GPU;
        SET_TEXT(row.context.listed_rank, "rank%d", 1 - rank % 2);
        assert_true(fleet_format.row(out, &row, NULL));
    }
    assert_true(fleet_format.end_case(out));
    static struct verdict verdict;
    fleet_format.end(out, &verdict);
    assert_int_equal(fclose(out), 0);
    assert_int_equal(count_of(text, "columns: the rank that owns the memory"), 1);
    assert_int_equal(count_of(text, "\nrank0 gpu0            600.0\nrank1 gpu0 failed\n"), 1);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_cluster_has_a_line_per_kernel_and_no_name),
        cmocka_unit_test(one_slow_gpu_in_4000_is_named),
        cmocka_unit_test(many_suspects_stay_on_one_screen_with_the_gravest_first),
        cmocka_unit_test(a_slower_model_is_compared_only_with_itself),
        cmocka_unit_test(a_matrix_of_ranks_shows_each_pairs_worst_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
