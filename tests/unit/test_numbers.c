/* Shares, statistics, and numbers as text. */
#include "base/numbers.h"
#include "base/statistics.h"
#include "results/csv_reader.h"
#include "unit.h"

#include <math.h>

static void check_shares(struct span whole, uint64_t shares, uint64_t unit) {
    uint64_t next = whole.first;
    for (uint64_t index = 0; index < shares; index++) {
        const struct span share = share_of(whole, index, shares, unit);
        assert_int_equal(share.first, next);
        assert_true(share.count == 0 || (share.first - whole.first) % unit == 0);
        assert_true(share.count <= whole.count / shares + unit);
        next += share.count;
    }
    assert_int_equal(next, whole.first + whole.count);
}

TEST(shares_are_aligned_and_even_and_cover_the_whole) {
    static const uint64_t counts[] = {0, 1, 31, 1025, 1000003, ((uint64_t)1 << 40) + 5};
    static const uint64_t shares[] = {1, 2, 3, 7, 64, 4096};
    for (int c = 0; c < COUNT_OF(counts); c++) {
        for (int s = 0; s < COUNT_OF(shares); s++) {
            check_shares((struct span){0, counts[c]}, shares[s], 1);
            check_shares((struct span){48, counts[c]}, shares[s], 16);
        }
    }
}

TEST(takers_beyond_the_items_share_them_evenly) {
    static const uint64_t item[] = {0, 0, 0, 1, 1};
    for (int taker = 0; taker < COUNT_OF(item); taker++) {
        assert_int_equal(take_or_share(2, taker, 5).first, item[taker]);
        assert_int_equal(take_or_share(2, taker, 5).count, 1);
        assert_int_equal(take_or_share(0, taker, 5).count, 0);
    }
    assert_int_equal(take_or_share(7, 1, 2).first, 4);
    assert_int_equal(take_or_share(7, 1, 2).count, 3);
}

TEST(a_summary_has_the_median_and_the_interquartile_range) {
    const double odd[] = {900, 2, 8, 4, 5};
    struct summary summary = summarise(odd, COUNT_OF(odd));
    assert_true(summary.least == 2 && summary.median == 5 && summary.most == 900);
    assert_true(summary.spread == (8.0 - 4) / 5);
    assert_true(odd[0] == 900);
    summary = summarise((const double[]){4, 1, 3, 2}, 4);
    assert_true(summary.median == 2.5 && summary.spread == (3.25 - 1.75) / 2.5);
    summary = summarise(odd, 1);
    assert_true(summary.median == 900 && summary.spread == 0);
    assert_true(isnan(summarise(NULL, 0).median));
}

TEST(a_series_keeps_its_values_as_it_grows) {
    struct series series = {0};
    for (int i = 0; i < 1000; i++) {
        assert_true(series_add(&series, i));
    }
    for (int i = 0; i < 1000; i++) {
        assert_true(series.values[i] == i);
    }
    series_free(&series);
}

TEST(bytes_are_shown_in_the_unit_that_makes_them_round) {
    assert_string_equal(byte_text(0).text, "0 B");
    assert_string_equal(byte_text(1023).text, "1023 B");
    assert_string_equal(byte_text(512 * MIB).text, "512 MiB");
    assert_string_equal(byte_text(640000000).text, "640 MB");
    assert_string_equal(byte_text(3 * GIB / 2).text, "1.5 GiB");
    assert_string_equal(byte_text(UINT64_MAX).text, "16 EiB");
}

TEST(a_spreadcsv_number_is_read_by_its_decimal_mark) {
    static const struct {
        const char *text;
        char decimal;
        double number;
    } cases[] = {{"1,234", ',', 1.234},
                 {"1,234", '.', 1234},
                 {"1.234,5", ',', 1234.5},
                 {"1 048 576", ',', 1048576},
                 {"1'048'576", '.', 1048576},
                 {"2,5E-03", ',', 0.0025},
                 {"12,5", '.', NAN},
                 {"1.2.3", '.', NAN},
                 {"fast", '.', NAN},
                 {"1e999", '.', NAN},
                 {"", '.', NAN}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        double number = 0;
        const bool read = csv_number(cases[i].text, cases[i].decimal, &number);
        assert_true(read ? number == cases[i].number : isnan(cases[i].number));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_aligned_and_even_and_cover_the_whole),
        cmocka_unit_test(takers_beyond_the_items_share_them_evenly),
        cmocka_unit_test(a_summary_has_the_median_and_the_interquartile_range),
        cmocka_unit_test(a_series_keeps_its_values_as_it_grows),
        cmocka_unit_test(bytes_are_shown_in_the_unit_that_makes_them_round),
        cmocka_unit_test(a_spreadcsv_number_is_read_by_its_decimal_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
