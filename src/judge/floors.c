#include "judge/floors.h"

#include "base/array.h"
#include "results/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct key {
    char text[1200];
};

static struct key key_of(const struct row *row) {
    struct key key = {""};
    for (const struct column *column = columns; column < columns + column_count; column++) {
        struct phrase room;
        if (column->role == KEY) {
            APPEND(key.text, "%s,", cell_text(row, column, &room));
        }
    }
    return key;
}

bool has_floors(const struct floors *floors) {
    return floors->min_gbps > 0 || floors->min_peak > 0 || floors->expected_count > 0;
}

bool floors_expect(struct floors *floors, const struct row *row) {
    if (!MAKE_ROOM(floors->expected, floors->expected_count)) {
        return false;
    }
    struct expectation *added = &floors->expected[floors->expected_count++];
    *added = (struct expectation){strdup(key_of(row).text), strdup(row_description(row).text),
                                  judged_gbps(row), has_flag(row, "in-cache"), false};
    return added->key != NULL && added->description != NULL;
}

static int by_key(const void *left, const void *right) {
    return strcmp(((const struct expectation *)left)->key,
                  ((const struct expectation *)right)->key);
}

static int by_key_and_rate(const void *left, const void *right) {
    const double gap =
        ((const struct expectation *)left)->gbps - ((const struct expectation *)right)->gbps;
    return by_key(left, right) != 0 ? by_key(left, right) : (gap > 0) - (gap < 0);
}

void floors_settle(struct floors *floors) {
    struct expectation *all = floors->expected;
    qsort(all, floors->expected_count, sizeof *all, by_key_and_rate);
    int kept = 0;
    for (int first = 0, end = 1; first < floors->expected_count; first = end++) {
        for (; end < floors->expected_count && by_key(&all[first], &all[end]) == 0; end++) {
            free(all[end].key);
            free(all[end].description);
        }
        const double median = (all[(first + end - 1) / 2].gbps + all[(first + end) / 2].gbps) / 2;
        all[kept] = all[first];
        all[kept++].gbps = median;
    }
    floors->expected_count = kept;
}

void floors_free(struct floors *floors) {
    for (int i = 0; i < floors->expected_count; i++) {
        free(floors->expected[i].key);
        free(floors->expected[i].description);
    }
    free(floors->expected);
}

static double floor_of(struct floors *floors, struct row *row) {
    double floor = 0;
    if (!is_total(row) && isnan(row->latency_ns)) {
        floor = floors->min_gbps;
        floors->rate_checked = true;
        if (floors->min_peak > 0 && !isnan(row->peak_percent)) {
            floor = fmax(floor, row->peak_gbps * floors->min_peak / 100);
            floors->peak_checked = true;
        }
    }
    if (floors->min_peak > 0 && !is_total(row) && isnan(row->peak_percent)) {
        JOIN(row->notes, "; ", "unchecked by --min-peak: no known peak");
    }
    if (floors->expected_count > 0) {
        struct key key = key_of(row);
        struct expectation *found =
            bsearch(&(struct expectation){.key = key.text}, floors->expected,
                    floors->expected_count, sizeof *found, by_key);
        /* With little memory free, the size that the program chooses can fit in the cache. */
        if (found != NULL && !found->in_cache && has_flag(row, "in-cache") &&
            strcmp(row->size, "auto") == 0) {
            JOIN(row->notes, "; ", "unchecked by --expect: the file's row is not in-cache");
        } else if (found != NULL) {
            found->met = true;
            floor = fmax(floor, found->gbps * (1 - floors->tolerance / 100));
        } else {
            JOIN(row->notes, "; ", "unchecked by --expect: the file has no such row");
        }
    }
    return floor;
}

int floors_apply(struct floors *floors, const struct rows *rows) {
    int slow = 0;
    for (struct row *row = rows_next(rows, NULL); row != NULL; row = rows_next(rows, row)) {
        const double floor = is_measured(row) ? floor_of(floors, row) : 0;
        if (floor > 0) {
            row->floor_gbps = floor;
        }
        if (judged_gbps(row) < floor) {
            set_verdict(row, ROW_SLOW);
            JOIN(row->notes, "; ", "%.1f%% under the floor of %.4g GB/s",
                 100 * (1 - judged_gbps(row) / floor), floor);
            slow++;
        }
    }
    return slow;
}
