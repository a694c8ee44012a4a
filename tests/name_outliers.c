/* Runs the many-rank table's like-against-like rule on rows from standard input, and prints the
 * processors that it names. A line is a row: every column in order, each ended by a tab. */
#include "judge/judge.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_near(const struct row *row, const char *place) {
    return *place == '\0' || strcmp(place, "cpu") == 0 || strcmp(place, row->on) == 0;
}

int main(void) {
    struct comparison_set set = {0};
    char line[4096];
    while (fgets(line, sizeof line, stdin) != NULL) {
        struct row row;
        row_clear(&row);
        char *rest = line;
        FOR_EACH_COLUMN(column) {
            if (rest == NULL || !set_cell(&row, column, strsep(&rest, "\t"))) {
                return 1;
            }
        }
        row.context.in_ns = !isnan(row.latency_ns);
        row.context.in_near_memory = is_near(&row, row.from) && is_near(&row, row.to);
        compare_row(&set, &row);
    }
    find_outliers(&set);
    for (int i = 0; i < set.outlier_count; i++) {
        puts(set.outliers[i].name);
    }
    free_comparisons(&set);
    return 0;
}
